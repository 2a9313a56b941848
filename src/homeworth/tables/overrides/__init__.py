"""The columns file: what the user says of each column, over what the evidence says."""
