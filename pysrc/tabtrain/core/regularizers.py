"""Penalties on the size of weights, which are added to the loss: lasso (L1) and ridge (L2)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tabtrain.core.configurable import Configurable, by_name, make, require_amount
from tabtrain.core.tensor import Tensor, as_tensor, record

__all__ = ["L1", "L1L2", "L2", "Regularizer", "get", "l1", "l1_l2", "l2"]


class Regularizer(Configurable):
    """Subclass it with a __call__ that turns a tensor into one number."""

    def __call__(self, x: Tensor) -> Tensor:
        raise NotImplementedError


class L1L2(Regularizer):
    """l1 * sum(|x|) + l2 * sum(x**2)."""

    def __init__(self, l1: float | None = 0.0, l2: float | None = 0.0) -> None:
        self.l1, self.l2 = require_amount(l1 or 0, "l1"), require_amount(l2 or 0, "l2")

    def __call__(self, x: Tensor) -> Tensor:
        x = as_tensor(x)
        values = x.data
        ridge, lasso = self.l2 * values, self.l1 * np.sign(values) if self.l1 else 0.0
        penalty = ((ridge + lasso) * values).sum()
        return record(penalty, (x,), lambda g: (g * (2 * ridge + lasso),))


class L1(L1L2):
    def __init__(self, l1: float = 0.01) -> None:
        super().__init__(l1=l1)


class L2(L1L2):
    def __init__(self, l2: float = 0.01) -> None:
        super().__init__(l2=l2)


l1, l2, l1_l2 = L1, L2, L1L2


def get(wanted: Any) -> Callable[[Tensor], Tensor] | None:
    """From a name, a class, an object, a function or a description."""
    found: Callable[[Tensor], Tensor] | None = wanted() if isinstance(wanted, type) else wanted
    if found is not None and not callable(found):
        found = make(by_name(L1, L2, L1L2), wanted, "regularizer")
    return found
