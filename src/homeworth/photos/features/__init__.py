"""From photo files to the features of each listing, through the cache."""
