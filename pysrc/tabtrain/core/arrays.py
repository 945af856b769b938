"""Turning what users pass in into checked numpy arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tabtrain.errors import TabtrainError

Array = NDArray[Any]
T = TypeVar("T")


def traced(values: Any) -> Any:
    """The values if they are being traced for a GPU, or else None.

    As the `like` of np.zeros or np.asarray, it makes the result a traced array too.
    """
    return values if getattr(values, "is_traced", False) is True else None


def as_array(values: Any, dtype: DTypeLike | None = None, order: Any = None) -> Array:
    """np.asarray, which leaves a traced array traced, also inside a tensor."""
    if values.__class__ is np.ndarray:
        return np.asarray(values, dtype, order)
    if isinstance(getattr(values, "tracked", None), bool):
        values = values.__array__()
    array: Array = np.asarray(values, dtype, order, like=traced(values))
    return array


def to_floats(values: object, dtype: DTypeLike, what: str) -> Array:
    """Convert a number, list, array, tensor or pandas object, copying only if needed."""
    try:
        return as_array(values, dtype)
    except (TypeError, ValueError) as error:
        raise TabtrainError(
            f"Expected {what} to be numbers in rows of equal length, but: {error}. "
            "Encode text as numbers, or let tabtrain.train do it."
        ) from None


def require_finite(values: Array, what: str) -> None:
    if traced(values) is not None:  # a loss that is not finite ends the run in any case
        return
    # A sum is one pass with no temporary, and is finite for all but bad or enormous values.
    with np.errstate(all="ignore"):
        if np.isfinite(np.add.reduce(values, axis=None)):
            return
    bad = np.argwhere(~np.isfinite(values))
    if len(bad):
        raise TabtrainError(
            f"Expected finite {what}, but row {bad[0][0]} holds {values[tuple(bad[0])]}. "
            "Fill or drop missing values, or let tabtrain.train do it."
        )


def require_count(value: object, name: str, least: int = 1) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise TabtrainError(
            f"Expected {name} to be a whole number of at least {least}, but got {value!r}."
        )
    return int(value)


def require_fraction(value: float, name: str) -> float:
    if not 0 <= value < 1:
        raise TabtrainError(f"Expected {name} to be at least 0 and below 1, but got {value!r}.")
    return value


def choose(options: dict[str, T], name: object, what: str) -> T:
    """Look up a named option, listing the choices if there is no such name."""
    if not isinstance(name, str) or name.lower() not in options:
        raise TabtrainError(f"Unknown {what} {name!r}. Choose one of: {', '.join(options)}.")
    return options[name.lower()]
