"""Readers of tables, a file a format."""
