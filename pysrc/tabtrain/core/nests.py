"""Nests: a value, or lists, tuples and dicts of them, as layers take and give."""

from collections.abc import Callable, Iterable
from typing import Any


def flatten(nest: Any) -> list[Any]:
    """The values in order. A dict's go by its sorted keys, as in Keras."""
    if type(nest) is dict:
        nest = [nest[key] for key in sorted(nest)]
    elif type(nest) not in (list, tuple):
        return [nest]
    return [value for each in nest for value in flatten(each)]


def map_nest(function: Callable[[Any], Any], nest: Any) -> Any:
    """The same structure, with the function applied to each value in the order of `flatten`."""
    if type(nest) is dict:
        mapped = {key: map_nest(function, nest[key]) for key in sorted(nest)}
        return {key: mapped[key] for key in nest}
    if type(nest) in (list, tuple):
        return type(nest)(map_nest(function, each) for each in nest)
    return function(nest)


def pack_like(nest: Any, values: Iterable[Any]) -> Any:
    """The inverse of `flatten`."""
    remaining = iter(values)
    return map_nest(lambda _: next(remaining), nest)
