"""The steps of a reading that need all its rows and columns together: terms, screens and leaks."""
