"""The networks that turn pictures into features."""
