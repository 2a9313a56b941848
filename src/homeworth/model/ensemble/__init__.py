"""Splitting the rows, cross-fitting the members and blending them."""
