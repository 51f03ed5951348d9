"""The expression tree of a card's rules, and its translation into each language."""
