"""Shapes of batches. The first size, the number of rows, is None, as is any that is left open."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabtrain.core.arrays import require_count
from tabtrain.core.nests import map_nest
from tabtrain.errors import TabtrainError

Shape = tuple[Any, ...]
_MOST_AXES = 16


def shape_text(shape: Sequence[object]) -> str:
    sizes = ["..." if size is ... else "any" if size is None else str(size) for size in shape[1:]]
    return f"({', '.join(['rows', *sizes])})"


def shapes_of(tensors: Any) -> Any:
    """Of a tensor, or of each in a list or dict."""
    return map_nest(
        lambda each: (None, *each.shape[1:]) if hasattr(each, "shape") else None, tensors
    )


def matches_spec(shape: Shape, spec: Shape) -> bool:
    """A spec's sizes are numbers, words or None for any size, or ... for any axes."""
    if ... in spec:
        return len(shape) >= len(spec) - 1 and spec[-1] in (shape[-1], "features")
    pairs = zip(shape[1:], spec[1:], strict=False)
    return len(shape) == len(spec) and all(a in (b, None) for a, b in pairs if isinstance(b, int))


def declared_shape(sizes: int | Sequence[int | None]) -> Shape:
    """The shape of a batch, from the sizes of one row."""
    sizes = [sizes] if isinstance(sizes, int | np.integer) else sizes
    if len(sizes) > _MOST_AXES:
        raise TabtrainError(
            f"Expected a shape of at most {_MOST_AXES} sizes, but got {len(sizes)}."
        )
    return None, *(None if size is None else require_count(size, "an input size") for size in sizes)
