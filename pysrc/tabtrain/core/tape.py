"""Reverse-mode automatic differentiation (backpropagation), with a tape.

Each operation is recorded with its backward function, a vector-Jacobian product, and the tape is
then read from its end. See Baydin et al. (2018), "Automatic Differentiation in Machine Learning:
a Survey".
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core.arrays import Array, T
from tabtrain.errors import TabtrainError

if TYPE_CHECKING:
    from tabtrain.core.tensor import Tensor

# Turns the gradient of an operation's result into one per input. It must not change its argument.
Backward = Callable[[Array], Sequence[Array | None]]
Tape = list[tuple["Tensor", Sequence["Tensor"], Backward]]

current_tape: ContextVar[Tape | None] = ContextVar("tape", default=None)
_ONE = {np.dtype(kind): np.ones((), kind) for kind in (np.float32, np.float64)}


@contextmanager
def context_value(variable: ContextVar[T], value: T) -> Iterator[None]:
    """Set a context variable for the length of a with statement."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def differentiate(
    function: Callable[..., Tensor], *arguments: Any
) -> tuple[Tensor, dict[Tensor, Array]]:
    """Call a function, and return its scalar result with the gradient of each variable it used."""
    tape: Tape = []
    token = current_tape.set(tape)
    try:
        result = function(*arguments)
    finally:
        current_tape.reset(token)
    if not getattr(result, "tracked", False) or not tape:
        raise TabtrainError(
            f"Expected a loss computed from variables, but got {result!r}. Do the whole "
            "calculation inside the function, with tensors: lambda: ((m * x - y) ** 2).mean()."
        )
    if result.data.shape:
        raise TabtrainError(
            f"Expected the loss to be one number, but it has shape {result.shape}. "
            "Reduce it with .mean() or .sum()."
        )

    gradient_of = {result: _ONE[result.data.dtype]}
    for output, inputs, backward in reversed(tape):
        gradient = gradient_of.pop(output, None)
        if gradient is not None:
            parts = backward(gradient)
            if len(parts) != len(inputs):
                raise _bad_backward(inputs, parts)
            for source, part in zip(inputs, parts):  # noqa: B905 (strict= is slower)
                if part is not None and source.tracked:
                    if part.shape != source.data.shape:
                        raise _bad_backward(inputs, parts)
                    gradient_of[source] = (
                        gradient_of[source] + part if source in gradient_of else part
                    )
    return result, gradient_of


def _bad_backward(inputs: Sequence[Tensor], parts: Sequence[Array | None]) -> TabtrainError:
    given = [getattr(each, "shape", None) for each in parts]
    return TabtrainError(
        "Expected an operation's rule to give a list of one gradient for each input, with shapes "
        f"{[each.shape for each in inputs]}, but got {given}."
    )


def variable_gradients(function: Callable[[], Tensor]) -> tuple[Tensor, dict[Tensor, Array]]:
    """differentiate, for a user's function, which may have left part of its work off the tape."""
    result, gradient_of = differentiate(function)
    if not all(source.is_variable for source in gradient_of):
        raise TabtrainError(
            "The loss uses a tensor left over from an earlier step. "
            "Compute it again inside the function."
        )
    return result, gradient_of


def gradients(function: Callable[[], Tensor], variables: Sequence[Tensor]) -> list[Array]:
    """The gradient of a function's result with respect to each variable.

    >>> import tabtrain as tt
    >>> x = tt.variable(3.0)
    >>> float(tt.gradients(lambda: x**2, [x])[0])
    6.0
    """
    if not all(each.is_variable and each.tracked for each in variables):
        raise TabtrainError(
            "Expected trainable variables, but got a constant or a frozen one. Make it with "
            "tabtrain.variable, or pass model.trainable_variables."
        )
    _, gradient_of = variable_gradients(function)
    return [np.array(gradient_of.get(each, np.zeros_like(each.data))) for each in variables]
