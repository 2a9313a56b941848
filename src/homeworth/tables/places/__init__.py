"""Place as a hierarchy: town, district, postcode, street, block, building and the home itself."""
