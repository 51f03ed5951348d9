"""`povcard.indicators`: how well each indicator identifies the poor on its own."""
