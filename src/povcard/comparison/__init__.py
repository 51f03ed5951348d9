"""`povcard.compare`: several methods and cards on one survey."""
