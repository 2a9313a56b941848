"""The results of `deals`, `evaluate --html` and `index`."""
