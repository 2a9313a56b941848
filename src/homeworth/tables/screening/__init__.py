"""Which rows are market prices."""
