"""Parts that only older files have. They predict as their release did, and are never fitted."""
