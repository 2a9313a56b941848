"""Photos in words: their scenes, their qualities and their flaws."""
