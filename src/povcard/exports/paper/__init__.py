"""The parts of the printed card: its questions, its totals and their layout."""
