"""An assessment roll: every parcel at one date, split into land and building, and ranked for review."""
