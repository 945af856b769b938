"""numpy's functions that are not ufuncs, for traced arrays. `like=` reaches those that make one."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tabtrain.gpu import operations, views
from tabtrain.gpu.array import FUNCTIONS, Traced, node_of, operand
from tabtrain.gpu.nodes import kind_of, make, scalar

_METHODS = (
    *("all", "any", "argmax", "argmin", "astype", "clip", "copy", "dot", "max", "mean", "min"),
    *(
        "ravel",
        "repeat",
        "reshape",
        "squeeze",
        "std",
        "sum",
        "swapaxes",
        "take",
        "transpose",
        "var",
    ),
)


def traced(values: Any) -> Traced:
    return values if isinstance(values, Traced) else Traced(node_of(values))


def _as_method(name: str) -> Callable[..., Any]:
    return lambda values, *others, **options: getattr(traced(values), name)(*others, **options)


def _full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Traced:
    node = views.broadcast(node_of(fill_value), tuple(np.atleast_1d(shape).tolist()))
    return Traced(node if dtype is None else operations.cast(node, kind_of(dtype)))


def _filled(value: int) -> Callable[..., Traced]:
    return lambda shape, dtype=float, order="C": _full(shape, value, dtype)


def _filled_like(value: int) -> Callable[..., Traced]:
    return lambda like, dtype=None: Traced(scalar(value, kind_of(dtype or like.dtype), like.shape))


def _asarray(values: Any, dtype: Any = None, order: object = None) -> Traced:
    return traced(values) if dtype is None else traced(values).astype(dtype, copy=False)


def _expand_dims(values: Traced, axis: Any) -> Traced:
    return values.reshape(np.expand_dims(np.broadcast_to(0, values.shape), axis).shape)


def _moveaxis(values: Traced, source: Any, destination: Any) -> Traced:
    moved, places = (normalize_axis_tuple(each, values.ndim) for each in (source, destination))
    order = [axis for axis in range(values.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return values.transpose(order)


def _concatenate(arrays: Sequence[Any], axis: int | None = 0) -> Traced:
    return Traced(operations.concatenate(list(map(node_of, arrays)), axis))


def _stack(arrays: Sequence[Any], axis: int = 0) -> Traced:
    return _concatenate([_expand_dims(traced(each), axis) for each in arrays], axis)


def _split(values: Traced, sections: Any, axis: int = 0) -> list[Traced]:
    axis = normalize_axis_index(axis, values.ndim)
    sizes = [len(part) for part in np.split(np.arange(values.shape[axis]), sections)]
    bounds = pairwise(np.cumsum([0, *sizes]).tolist())
    return [values[(*[slice(None)] * axis, slice(*pair))] for pair in bounds]


def random_words(state: Traced, count: int) -> Traced:
    """What Python's generator would give next from this state, which then moves on."""
    drawn = Traced(make("twister", (state.node,), (count + state.size,), "u"))
    state[...] = drawn[count:]
    return drawn[:count].copy()


FUNCTIONS |= {getattr(np, name): _as_method(name) for name in _METHODS} | {
    np.array: lambda *arguments, copy=True, **options: _asarray(*arguments, **options).copy(),
    np.asarray: _asarray,
    np.ascontiguousarray: _asarray,
    np.round: lambda values: np.rint(values),
    np.broadcast_to: lambda values, shape: _full(shape, values),
    np.concatenate: _concatenate,
    np.empty: _filled(0),
    np.empty_like: _filled_like(0),
    np.expand_dims: _expand_dims,
    np.full: _full,
    np.moveaxis: _moveaxis,
    np.ndim: lambda values: values.ndim,
    np.ones: _filled(1),
    np.ones_like: _filled_like(1),
    np.shape: lambda values: values.shape,
    np.split: _split,
    np.stack: _stack,
    np.where: lambda *three: Traced(operations.where(*map(operand, three))),
    np.zeros: _filled(0),
    np.zeros_like: _filled_like(0),
}
