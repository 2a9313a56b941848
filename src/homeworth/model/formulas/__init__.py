"""A written formula put to a user's tables."""
