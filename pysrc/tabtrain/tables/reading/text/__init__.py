"""From separated or aligned text to a grid of cells."""
