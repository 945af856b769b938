"""A straight line, fitted by gradient descent."""
