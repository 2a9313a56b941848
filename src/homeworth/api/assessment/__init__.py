"""`roll` and `ratios`."""
