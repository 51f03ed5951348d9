"""Readers of tables, with one module for each format."""
