"""The command that makes a card from a published card, a formula or a card table."""
