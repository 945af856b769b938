"""numpy's indexing, assignment and `add.at`, on nodes. An index's arrays are nodes too."""

import math
from operator import index as whole_number
from typing import Any

from tabtrain.gpu.nodes import Node, Shape, UntraceableError, iota, make, scalar
from tabtrain.gpu.operations import cast, concatenate, elementwise, reduce, scatter, take, where
from tabtrain.gpu.views import broadcast, reshape, transpose, window

Index = tuple[Any, ...]
_LEAST_CHUNK = 128  # of indices, in which every pair is compared
_MOST_HEADS = 1 << 22  # in all the chunks' tables
_MOST_PAIRS = 1 << 31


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
    """The base after `np.add.at`."""
    lead = next((at for at, part in enumerate(index) if part != slice(None)), 0)
    if len(index) == lead + 1 and isinstance(index[lead], Node) and index[lead].kind != "b":
        rows, before, after = index[lead], base.shape[:lead], base.shape[lead + 1 :]
        terms = _fitted(values, (*before, *rows.shape, *after), base.kind)
        terms = transpose(reshape(terms, (math.prod(before), rows.size, -1)), (1, 0, 2))
        size = base.shape[lead]
        sums = _segment_sums(reshape(terms, (rows.size, -1)), _from_start(rows, size), size)
        sums = transpose(reshape(sums, (size, math.prod(before), -1)), (1, 0, 2))
    else:
        rows = get(iota(base.shape), index)
        terms = reshape(_fitted(values, rows.shape, base.kind), (-1, 1))
        sums = _segment_sums(terms, rows, base.size)
    return elementwise("add", base, reshape(sums, base.shape))


def _segment_sums(terms: Node, rows: Node, size: int) -> Node:
    """For each of `size` rows, the sum of the terms that belong to it.

    WGSL has no atomic floats, so threads follow linked lists, and every run gives the same bits.
    One list is within a chunk and one across the chunks, so that even padding's are short.
    """
    count = terms.shape[0]
    chunks = max(min(count // _LEAST_CHUNK, math.isqrt(count), _MOST_HEADS // size), 1)
    length = -(-count // chunks)
    if count * length > _MOST_PAIRS:
        raise UntraceableError("looks up too many values in one batch")
    # The place `count` ends a list. A spare row takes the filling, and writes that are not wanted.
    rows = concatenate([reshape(rows, (count,)), scalar(size, "i", (chunks * length - count,))])
    rows, own = reshape(rows, (chunks, length, 1)), iota((chunks, length, 1))
    is_same, other = (
        elementwise("equal", rows, transpose(rows, (0, 2, 1))),
        iota((chunks, 1, length)),
    )
    is_later = elementwise("logical_and", is_same, elementwise("less", own, other))
    following = reduce("minimum", where(is_later, other, count), 2)
    is_head = elementwise("equal", reduce("minimum", where(is_same, other, count), 2, True), own)
    heads = where(is_head, own, count)
    sums = _chain_sums(terms, heads, following)
    chunk = iota((chunks, 1, 1))
    places = elementwise(
        "add", elementwise("multiply", chunk, size + 1), where(is_head, rows, size)
    )
    table = scatter(scalar(count, "i", (chunks, size + 1)), places, heads)
    theirs = take(table, reshape(rows, (chunks, length)), 1)
    is_later = elementwise("less", iota((chunks, 1)), chunk)
    following = reduce("minimum", where(is_later, theirs, count), 0)
    first = reduce("minimum", get(table, (slice(None), slice(size))), 0)
    return _chain_sums(get(sums, (slice(count),)), first, following)


def _chain_sums(terms: Node, first: Node, following: Node) -> Node:
    sources = terms, reshape(first, (-1,)), reshape(following, (-1,))
    return make("chain_sum", sources, (first.size, terms.shape[1]), terms.kind)
