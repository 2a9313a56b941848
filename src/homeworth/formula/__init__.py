"""Price formulas, their solver and their uncertainty."""
