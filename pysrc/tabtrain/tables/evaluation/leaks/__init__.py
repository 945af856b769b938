"""Finding inputs that give the answer away."""
