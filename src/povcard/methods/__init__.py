"""The methods that turn a survey into a card. `table` lists them; `steps` holds what they share."""
