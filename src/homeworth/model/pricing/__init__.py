"""From a user's table to estimates: the one path that every command takes."""
