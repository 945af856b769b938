"""What the model file holds for each kind of model, and the checks on reading it."""
