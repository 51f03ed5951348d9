"""Read povcard's own card table, as it was exported, edited or typed."""
