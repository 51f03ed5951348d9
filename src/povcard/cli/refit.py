"""The command that fits the points of an agreed card anew."""
