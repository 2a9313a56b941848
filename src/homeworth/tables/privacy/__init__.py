"""What a model file may hold of a table's text: values that several homes share, in columns that help."""
