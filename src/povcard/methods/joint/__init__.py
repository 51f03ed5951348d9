"""The default method, which chooses questions, cuts and whole points together."""
