"""`povcard.evaluate`: how well a card finds the poor, and the report that shows it."""
