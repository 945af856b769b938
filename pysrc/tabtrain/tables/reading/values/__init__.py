"""From a column's cells to numbers, dates, categories or text."""
