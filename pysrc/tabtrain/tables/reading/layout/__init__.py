"""Layout analysis: which rows of a file are the table, and what its columns are called."""
