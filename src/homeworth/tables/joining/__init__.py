"""Matching other tables to the one that is read, by a shared key."""
