"""Cells to values: amounts, units, dates and categories."""
