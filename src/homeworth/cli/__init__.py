"""The command line: a thin layer over `homeworth.api`."""
