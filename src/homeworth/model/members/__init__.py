"""The members of the ensemble, each behind the interface in `member`."""
