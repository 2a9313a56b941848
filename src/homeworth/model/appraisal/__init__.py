"""The sales comparison approach: comparables, their adjustment grid, what-ifs and improvements."""
