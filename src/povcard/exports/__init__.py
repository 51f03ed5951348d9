"""A card in the formats of the field and of the registry, a file a format."""
