"""The price model: members, blend, ranges, markets, statements and the model file."""
