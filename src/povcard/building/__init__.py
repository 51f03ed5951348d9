"""`povcard.build`, `povcard.cutoff` and `povcard.demo`: make a card, or set its cut-off."""
