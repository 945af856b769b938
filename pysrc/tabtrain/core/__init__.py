"""Tensors, gradients, layers, losses, optimizers and the training loop, on numpy alone."""
