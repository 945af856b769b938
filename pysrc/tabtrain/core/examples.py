"""Reading a network's examples: their shapes, names, text and weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array, to_floats
from tabtrain.core.kernels import with_kernel
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.shapes import Shape, matches_spec, shape_text
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

Names = tuple[str, ...]


class Several:
    """A list or dict of arrays, whose rows are picked together as those of one array are."""

    def __init__(self, arrays: Any) -> None:
        self.arrays = arrays

    def __len__(self) -> int:
        return next((len(each) for each in flatten(self.arrays) if each is not None), 0)

    def __getitem__(self, rows: Any) -> Several:
        return Several(map_nest(lambda each: None if each is None else each[rows], self.arrays))

    def take(self, rows: Array, axis: int) -> Several:
        return self[rows]


@with_kernel
def take_rows(values: Array | Several, rows: Array) -> Array | Several:
    return values.take(rows, 0)


def arrays_of(batch: Any) -> Any:
    return batch.arrays if isinstance(batch, Several) else batch


def tensors_of(batch: Array | Several) -> Any:
    return map_nest(Tensor, batch.arrays) if isinstance(batch, Several) else Tensor(batch)


def one_for_each(given: Any, names: Sequence[str], what: str, may_lack: bool = False) -> list[Any]:
    """In the order of a model's inputs or outputs, from a list or from a dict by their names."""
    if isinstance(given, Mapping):
        if given.keys() <= set(names) and (may_lack or len(given) == len(names)):
            return [given.get(name) for name in names]
        found = f"the keys {list(given)}"
    elif isinstance(given, list | tuple):
        if len(given) == len(names):
            return list(given)
        found = f"a list of {len(given)}"
    else:
        found = f"one {type(given).__name__}"
    raise TabtrainError(
        f"Expected {what} for each of {list(names)}, as a list in that order or as a dict by name, "
        f"but got {found}."
    )


def lone(given: Any, name: str, what: str, rank: int) -> Any:
    """For one input or output, whose batch of this rank may come in a dict or a list of one."""
    if isinstance(given, Mapping):
        return one_for_each(given, [name], what)[0]
    is_wrapped = isinstance(given, list | tuple) and len(given) == 1
    return given[0] if is_wrapped and getattr(given[0], "ndim", -1) == rank else given


def rows_shape(shape: Shape, spec: Shape | None) -> Shape:
    """The shape in which a batch meets a model's spec, which may add or drop an axis of 1."""
    if spec and len(spec) == 1:
        found = (shape or (1,))[: 1 if shape[1:] == (1,) else None]
    elif len(shape) < 2:
        size = shape[0] if shape else 1
        is_one_row = spec and len(spec) == 2 and 1 < size == spec[1]
        found = (1, size) if is_one_row else (size, 1)
    else:
        found = shape
    if not spec or matches_spec(found, spec):
        return found
    if matches_spec((*found, 1), spec):  # grey pictures, without their one channel
        return *found, 1
    raise TabtrainError(
        f"Expected inputs of shape {shape_text(spec)}, but got {found}. Give one row per example, "
        "even if there is only one, in the same shape every time."
    )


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


def sample_weights(weights: object, shape: Shape, dtype: np.dtype[Any]) -> Array | None:
    """For outputs of this shape: one for each row, or for each step of each row."""
    if weights is None:
        return None
    values = to_floats(weights, dtype, "the weights of the rows")
    rows = shape[0]
    values = values.reshape(rows) if values.shape == (rows, 1) else values
    if not values.ndim or values.shape != shape[: max(len(shape) - 1, 1)][: values.ndim]:
        raise TabtrainError(
            f"Expected a sample_weight for each of the {rows:,} rows, but got shape {values.shape}."
        )
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise TabtrainError("Expected the rows' weights to be finite, at least 0, and not all 0.")
    return values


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
