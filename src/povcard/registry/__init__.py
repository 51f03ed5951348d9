"""`povcard.score`, `povcard.explain` and `povcard.select`: apply a card to households."""
