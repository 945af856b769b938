"""What every metric is: totals that each batch adds to, and a result worked out from them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabtrain.core import losses
from tabtrain.core.arrays import Array, to_floats
from tabtrain.core.configurable import Configurable, require_name
from tabtrain.core.keras_differences import require_defaults
from tabtrain.core.layers.initializers import starting_values
from tabtrain.core.randomness import Random
from tabtrain.core.tape import context_value, current_tape
from tabtrain.core.tensor import Tensor, Variable, as_tensor
from tabtrain.errors import TabtrainError


class Metric(Configurable):
    """Subclass it with update_state(y_true, y_pred, sample_weight) and result(), as in Keras."""

    higher_is_better: bool | None = None

    def __init__(self, dtype: str | None = None, name: str | None = None) -> None:
        require_defaults(type(self).__name__, dtype=(dtype, None, "float32"))
        snake_case = re.sub("(?<=[a-zK])(?=[A-Z])", "_", type(self).__name__).lower()
        self.name = require_name(name or snake_case)
        self.variables: list[Variable] = []

    def __init_subclass__(cls) -> None:
        for public, shortcut in (("update_state", "update"), ("result", "logged")):
            if public in vars(cls) and shortcut not in vars(cls):  # a stock one would pass it by
                setattr(cls, shortcut, getattr(Metric, shortcut))

    def add_variable(
        self, shape: Sequence[int], initializer: Any, dtype: object = None, name: str = ""
    ) -> Variable:
        """A total, which reset_state sets to zero. It is float64 whatever the dtype."""
        values = starting_values(initializer or "zeros", tuple(shape), Random(0), np.float64)
        self.variables.append(Variable(values, False, name))
        return self.variables[-1]

    def add_weight(
        self,
        shape: Sequence[int] = (),
        initializer: Any = None,
        dtype: object = None,
        name: str = "",
    ) -> Variable:
        return self.add_variable(shape, initializer, dtype, name)

    def reset_state(self) -> None:
        for variable in self.variables:
            variable.data[...] = 0

    def update_state(self, *arguments: Any, **options: Any) -> None:
        raise TabtrainError(f"{type(self).__name__} needs a method update_state.")

    def result(self) -> Tensor:
        raise TabtrainError(f"{type(self).__name__} needs a method result.")

    def update(self, targets: Array, outputs: Tensor, weights: Array | None = None) -> None:
        """What training calls, with targets that the loss has checked."""
        options = {} if weights is None else {"sample_weight": Tensor(weights)}
        self.update_state(as_tensor(targets, outputs.dtype), outputs, **options)

    def logged(self) -> Any:
        """The result as a number, or a list of them."""
        result = self.result()
        value = result.data if isinstance(result, Tensor) else np.asarray(result)
        return value.item() if value.size == 1 else value.tolist()

    def __call__(self, *arguments: Any, **options: Any) -> Tensor:
        with context_value(current_tape, None):
            self.update_state(*arguments, **options)
        return self.result()


def plain(values: object) -> Array:
    """The numbers, also of a tensor that a gradient follows."""
    return values.data if isinstance(values, Tensor) else to_floats(values, "f4", "the values")


def broadcast_weights(weights: object, values: Array) -> Array | None:
    found = losses.leading_weights(weights, Tensor(np.broadcast_to(0.0, values.shape)))
    return None if found is None else np.broadcast_to(found.T, values.shape[::-1]).T


def like_outputs(targets: Array, outputs: Array, owner: str) -> Array:
    """Targets in the outputs' shape, give or take a last axis of one."""
    if not losses.is_aligned(targets.shape, outputs.shape):
        raise TabtrainError(
            f"The metric {owner} expects targets of shape {outputs.shape}, like the outputs, but "
            f"got {targets.shape}. For class numbers, use accuracy or a metric named sparse_..."
        )
    return targets.reshape(outputs.shape)
