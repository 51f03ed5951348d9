"""Pages, charts and terminal tables, which the features fill with their results."""
