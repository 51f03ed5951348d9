"""The command that writes a blank card table."""
