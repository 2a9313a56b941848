"""Each result in sentences and tables, as the terminal prints it and a notebook shows it."""
