"""Nests: a value, or lists, tuples and dicts of them, as layers take and give."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

_NESTS = (list, tuple, dict)


def flatten(nest: Any) -> list[Any]:
    """The values in order. A dict's go by its sorted keys, as in Keras."""
    if type(nest) not in _NESTS:
        return [nest]
    values: list[Any] = []
    for each in [nest[key] for key in sorted(nest)] if type(nest) is dict else nest:
        values += flatten(each) if type(each) in _NESTS else (each,)
    return values


def is_array_as_lists(nest: Any) -> bool:
    """Nested lists of numbers are one array, not a nest of several."""
    return type(nest) in (list, tuple) and all(map(np.isscalar, flatten(nest)))


def map_nest(function: Callable[[Any], Any], nest: Any) -> Any:
    """The same structure, with the function applied to each value in the order of `flatten`."""
    if type(nest) not in _NESTS:
        return function(nest)
    if type(nest) is dict:
        return nest | {key: map_nest(function, nest[key]) for key in sorted(nest)}
    return type(nest)([map_nest(function, each) for each in nest])


def pack_like(nest: Any, values: Iterable[Any]) -> Any:
    """The inverse of `flatten`."""
    remaining = iter(values)
    return map_nest(lambda _: next(remaining), nest)
