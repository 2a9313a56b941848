"""Pricing what was typed or uploaded: one home, or a table."""
