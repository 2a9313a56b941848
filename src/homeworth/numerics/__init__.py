"""Statistics on plain arrays, which every other package shares."""
