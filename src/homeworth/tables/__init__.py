"""Files to typed columns with roles; screening of rows and columns; writing tables."""
