"""What a layer may be given as an initializer, and the starting values that it makes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array, to_floats
from tabtrain.core.configurable import known_name, make
from tabtrain.core.layers.distributions import INITIALIZERS
from tabtrain.core.randomness import Random
from tabtrain.errors import TabtrainError

# One of Keras's objects, or a function of (shape, dtype).
Initializer = Callable[..., object]


def known_initializer(initializer: Any) -> str | Initializer:
    """From a name, a class, an object, a function or a description."""
    found: Initializer = initializer() if isinstance(initializer, type) else initializer
    if isinstance(initializer, Mapping):
        from tabtrain.core.layers.initializer_classes import CLASSES

        found = make(CLASSES, initializer, "initializer")
    return found if callable(found) else known_name(INITIALIZERS, found, "initializer")


def starting_values(initializer: Any, shape: tuple[int, ...], random: Random, dtype: Any) -> Array:
    """A new array. Stock initializers draw from the stream, unless they have a seed."""
    known: Any = known_initializer(initializer)
    if isinstance(known, str):
        values = INITIALIZERS[known](shape or (1,), random)
    elif type(known).__module__ == f"{__package__}.initializer_classes":
        values = known.values(shape or (1,), random)
    else:
        values = to_floats(known(shape, dtype=np.dtype(dtype).name), dtype, "the starting values")
        if values.shape != shape:
            raise TabtrainError(
                f"Expected starting values of shape {shape}, but got {values.shape}."
            )
    return np.array(values, dtype, order="C").reshape(shape)
