"""From separated or aligned text to raw rows."""
