"""Errors, messages, limits, progress and safe writing, which every other package uses."""
