"""Metrics of classification. Probabilities have the shape (rows, classes)."""

import numpy as np

from tabtrain.core.arrays import Array


def log_losses(probabilities: Array, actual: Array) -> Array:
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(actual)), actual], 1e-15)))


def confusion_matrix(actual: Array, predicted: Array, classes: int) -> Array:
    """Counts by actual class, then by predicted class."""
    return np.bincount(actual * classes + predicted, minlength=classes**2).reshape(classes, -1)
