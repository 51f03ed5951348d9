"""`povcard.export`: a card in the formats of the field and the registry, one module for each."""
