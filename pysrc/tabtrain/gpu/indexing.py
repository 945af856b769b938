"""numpy's indexing, assignment and `add.at`, on nodes. An index's arrays are nodes too."""

import math
from operator import index as whole_number
from typing import Any

from tabtrain.gpu.nodes import Node, Shape, UntraceableError, iota, make, scalar
from tabtrain.gpu.operations import cast, elementwise, reduce, scatter, take, where
from tabtrain.gpu.views import broadcast, reshape, transpose, window

Index = tuple[Any, ...]
_MOST_LINKED = 1 << 17  # linking equal indices compares every pair


def is_basic(index: Index) -> bool:
    return not any(isinstance(part, Node) for part in index)


def _spelled_out(index: Index, rank: int) -> list[Any]:
    parts = list(index if any(part is ... for part in index) else (*index, ...))
    missing = rank - sum(part is not None and part is not ... for part in parts)
    if missing < 0:
        raise IndexError("too many indices for array")
    at = next(at for at, part in enumerate(parts) if part is ...)
    parts[at : at + 1] = [slice(None)] * missing
    return parts


def _ranges(index: Index, shape: Shape) -> tuple[list[range], Shape]:
    """What a basic index picks along each axis, and the shape of its result."""
    ranges: list[range] = []
    result = []
    for part in _spelled_out(index, len(shape)):
        if part is None:
            result.append(1)
        elif isinstance(part, slice):
            ranges.append(range(shape[len(ranges)])[part])
            result.append(len(ranges[-1]))
        else:
            at = range(shape[len(ranges)])[whole_number(part)]
            ranges.append(range(at, at + 1))
    return ranges, tuple(result)


def _from_start(indices: Node, size: int) -> Node:
    return where(elementwise("less", indices, 0), elementwise("add", indices, size), indices)


def get(node: Node, index: Index) -> Node:
    if is_basic(index):
        ranges, shape = _ranges(index, node.shape)
        return reshape(window(node, ranges), shape)
    parts = _spelled_out(index, len(node.shape))
    if any(isinstance(part, Node) and part.kind == "b" for part in parts):
        raise UntraceableError("picks by a mask, so that a shape depends on the values")
    axes = [at for at, part in enumerate(parts) if not isinstance(part, slice | None)]
    node = get(node, tuple(slice(None) if at in axes else part for at, part in enumerate(parts)))
    flat: Any = 0
    for axis in axes:
        size, part = node.shape[axis], parts[axis]
        own = _from_start(part, size) if isinstance(part, Node) else range(size)[part]
        flat = elementwise("add", elementwise("multiply", flat, size), own)
    # As in numpy, the indices' axes come first unless the indexed axes are neighbours.
    first = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    others = [at for at in range(len(parts)) if at not in axes]
    node = transpose(node, [*others[:first], *axes, *others[first:]])
    shape = *node.shape[:first], -1, *node.shape[first + len(axes) :]
    return take(reshape(node, shape), flat, first)


def _fitted(values: Node, shape: Shape, kind: str) -> Node:
    extra = len(values.shape) - len(shape)
    return broadcast(reshape(cast(values, kind), values.shape[max(extra, 0) :]), shape)


def put(base: Node, index: Index, values: Node) -> Node:
    """The base after `base[index] = values`."""
    if not is_basic(index):
        positions = get(iota(base.shape), index)
        return scatter(base, positions, _fitted(values, positions.shape, base.kind))
    ranges, shape = _ranges(index, base.shape)
    values = _fitted(values, shape, base.kind)
    if not values.size or values is (old := get(base, index)):
        return base
    if values.op == "add" and values.sources[0] is old and values.size < base.size:
        # A run of += then reads each earlier total once, and fuses into one sum.
        zeros = scalar(0, base.kind, base.shape)
        return elementwise("add", base, put(zeros, index, values.sources[1]))
    values = reshape(values, tuple(map(len, ranges)))
    values = window(values, [range(len(e))[:: 1 if e.step > 0 else -1] for e in ranges])
    if values.size == base.size:
        return values
    region = tuple((min(each[0], each[-1]), abs(each.step), len(each)) for each in ranges)
    return make("place", (values, base), base.shape, base.kind, region)


def add_at(base: Node, index: Index, values: Node) -> Node:
    """The base after `np.add.at`. WGSL has no atomic floats, so each row sums a linked list.

    The terms are thus added in their order, and every run gives the same bits.
    """
    if len(index) == 1 and isinstance(index[0], Node) and index[0].kind != "b":
        rows, width = _from_start(index[0], base.shape[0]), base.shape[1:]
    else:
        rows, width = get(iota(base.shape), index), ()
    count, inner = rows.size, math.prod(width)
    if count > _MOST_LINKED:
        raise UntraceableError(f"looks up more than {_MOST_LINKED:,} values in one batch")
    terms = reshape(_fitted(values, (*rows.shape, *width), base.kind), (count, inner))
    rows, own = reshape(rows, (count,)), iota((count,))
    is_same = elementwise("equal", reshape(rows, (count, 1)), rows)
    is_later = elementwise("less", iota((count, 1)), own)
    following = where(elementwise("logical_and", is_same, is_later), own, count)
    following = reduce("minimum", following, 1)
    # One spare place at the end of each table takes the writes that are not wanted.
    is_first = scatter(scalar(True, "b", (count + 1,)), following, scalar(False, "b"))
    spare = base.size // inner
    heads = where(get(is_first, (slice(count),)), rows, spare)
    first = scatter(scalar(count, "i", (spare + 1,)), heads, own)
    sums = make("chain_sum", (terms, first, following), base.shape, base.kind)
    return elementwise("add", base, sums)
