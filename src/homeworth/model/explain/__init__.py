"""What a model says about why a price is what it is."""
