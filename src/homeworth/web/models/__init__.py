"""The models that the server has: where they are kept, and what pages need of each."""
