"""From one cell's text to its value, under a format. Reading and predicting share it."""
