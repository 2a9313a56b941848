"""Photos: match, decode, encode, cache, fine-tune and fetch."""
