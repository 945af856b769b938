"""Reverse-mode gradients: operations are recorded on a tape, which is then read backwards."""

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
Rule = Callable[[Array], Sequence[Array | None]]
Tape = list[tuple["Tensor", Sequence["Tensor"], Rule]]

current_tape: ContextVar[Tape | None] = ContextVar("tape", default=None)
_ONE = {np.dtype(kind): np.ones((), kind) for kind in (np.float32, np.float64)}


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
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

    found = {result: _ONE[result.data.dtype]}
    for output, inputs, rule in reversed(tape):
        gradient = found.pop(output, None)
        if gradient is not None:
            shares = rule(gradient)
            if len(shares) != len(inputs):
                raise _wrong_rule(inputs, shares)
            for source, share in zip(inputs, shares):  # noqa: B905 (strict= is slower)
                if share is not None and source.tracked:
                    if share.shape != source.data.shape:
                        raise _wrong_rule(inputs, shares)
                    found[source] = found[source] + share if source in found else share
    return result, found


def _wrong_rule(inputs: Sequence[Tensor], shares: Sequence[Array | None]) -> TabtrainError:
    given = [getattr(each, "shape", None) for each in shares]
    return TabtrainError(
        "Expected an operation's rule to give a list of one gradient for each input, with shapes "
        f"{[each.shape for each in inputs]}, but got {given}."
    )


def variable_gradients(function: Callable[[], Tensor]) -> tuple[Tensor, dict[Tensor, Array]]:
    """differentiate, for a user's function, which may have left part of its work off the tape."""
    result, found = differentiate(function)
    if not all(source.is_variable for source in found):
        raise TabtrainError(
            "The loss uses a tensor left over from an earlier step. "
            "Compute it again inside the function."
        )
    return result, found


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
    _, found = variable_gradients(function)
    return [np.array(found.get(variable, np.zeros_like(variable.data))) for variable in variables]
