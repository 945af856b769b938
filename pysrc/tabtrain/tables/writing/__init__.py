"""A table given back as it came, with added or filled columns: as CSV, or as a workbook."""
