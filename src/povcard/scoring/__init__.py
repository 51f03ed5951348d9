"""A card's rules, the matching of a file's columns and answers, and the scorer."""
