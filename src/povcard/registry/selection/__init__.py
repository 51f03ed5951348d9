"""A list of beneficiaries: the rule, one pass over the registry, the draw and its record."""
