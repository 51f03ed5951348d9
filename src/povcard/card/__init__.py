"""The card: its schema, its wording and its saved JSON."""
