"""Taking a spreadsheet in, and showing and correcting how it was read."""
