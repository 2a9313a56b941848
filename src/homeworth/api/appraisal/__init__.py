"""`explain` and `improve`: one home."""
