"""What a network needs to know about the examples besides their values: names and weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array, to_floats
from tabtrain.errors import TabtrainError

Names = tuple[str, ...]


def column_names(table: Any) -> Names:
    """Of a DataFrame. Other data has none, and nor has a frame with pandas's default numbers."""
    columns = list(getattr(table, "columns", ()))
    return () if columns == list(range(len(columns))) else tuple(map(str, columns))


def in_order(table: Any, expected: Names, what: str) -> Any:
    """A DataFrame, or one row of it, with its columns where they were in training."""
    if not expected or not hasattr(table, "iloc"):
        return table
    is_row = table.ndim == 1 and not set(map(str, table.index)).isdisjoint(expected)
    given = tuple(map(str, table.index)) if is_row else column_names(table)
    if not given or given == expected:
        return table
    if sorted(given) != sorted(expected) or len(set(given)) < len(given):
        raise TabtrainError(
            f"Expected {what} with the columns {list(expected)}, as in training, but got "
            f"{list(given)}. Select or rename them, or pass .to_numpy() to go by position."
        )
    return table.take([given.index(name) for name in expected], axis=table.ndim - 1)


def is_text(values: object) -> bool:
    first = np.asarray(values[:1] if isinstance(values, list) else values).flat[:1]
    return bool(len(first)) and isinstance(first[0], str | bytes)


def to_text(values: object) -> Array:
    """An array of Python strings."""
    cells = np.array(values, object)
    for at, cell in enumerate(cells.flat):
        if not isinstance(cell, str | bytes):
            raise TabtrainError(f"Expected the inputs to be text, but one is {cell!r:.80}.")
        cells.flat[at] = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return cells


def sample_weights(weights: object, rows: int, dtype: np.dtype[Any]) -> Array | None:
    if weights is None:
        return None
    values = to_floats(weights, dtype, "the weights of the rows")
    if values.shape not in ((rows,), (rows, 1)):
        raise TabtrainError(
            f"Expected a sample_weight for each of the {rows:,} rows, but got shape {values.shape}."
        )
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise TabtrainError("Expected the rows' weights to be finite, at least 0, and not all 0.")
    return values.reshape(rows)


def class_weights(weights: Mapping[int, float], targets: Array, outputs: int) -> Array:
    """Each row's weight, from its class. A class that is not named weighs 1."""
    is_one_hot = targets.ndim == 2 and targets.shape[1] == outputs > 1
    if is_one_hot and targets.dtype.kind == "f" and np.allclose(targets.sum(axis=1), 1):
        classes = targets.argmax(axis=1)
    elif targets.size == len(targets) and (targets == np.floor(targets)).all():
        classes = targets.ravel()
    else:
        raise TabtrainError(
            "class_weight needs one class for each row. For other targets, pass sample_weight."
        )
    count = max(outputs, 2)
    if not isinstance(weights, Mapping) or any(key not in range(count) for key in weights):
        raise TabtrainError(
            f"Expected class_weight to map class numbers from 0 to {count - 1} to weights, as in "
            f"{{0: 1, 1: 5}}, but got {weights!r}."
        )
    found = np.ones(len(classes))
    for number, weight in weights.items():
        found[classes == number] = weight
    return found
