"""From xlsx, xls and ods files to a grid of cells."""
