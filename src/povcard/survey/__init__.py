"""The study file, and the checked survey that is loaded from it."""
