"""From an uploaded table to a model: the draft, its corrections, and the process that fits it."""
