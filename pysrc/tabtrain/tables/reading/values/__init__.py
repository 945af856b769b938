"""Type inference: from a column's cells to numbers, dates, categories or text."""
