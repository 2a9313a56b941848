"""Typed rows as the arrays that members learn from."""
