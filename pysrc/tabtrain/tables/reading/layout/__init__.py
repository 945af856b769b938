"""Which rows of a grid are the table, and what its columns are called."""
