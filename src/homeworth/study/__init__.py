"""Folds, errors and the ratio study, on plain arrays."""
