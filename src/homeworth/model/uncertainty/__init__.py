"""How far an estimate may be off: ranges, missing facts and unfamiliar rows."""
