"""A model, or its predictions, in forms that other programs read."""
