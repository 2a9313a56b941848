"""What each column is: the price, the date, a place, a leak, or personal."""
