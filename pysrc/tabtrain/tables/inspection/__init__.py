"""What a fitted model learned: importance, effects, coefficients, Shapley values and leaks."""
