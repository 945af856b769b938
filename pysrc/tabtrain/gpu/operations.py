"""Nodes that compute, with numpy's rules for broadcasting and for types."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tabtrain.gpu.formulas import COMPARISONS, FLOAT_ONLY, FORMULAS, IDENTITIES, LOGICAL
from tabtrain.gpu.nodes import DTYPES, Node, UntraceableError, iota, make, scalar
from tabtrain.gpu.tiling import product_split, reduction_split
from tabtrain.gpu.views import broadcast, reshape, together, transpose, window

Operand = Node | bool | int | float
_RANKS = list(DTYPES)
_MOST_SQUARINGS = 8  # WGSL's pow is less exact than multiplying


def cast(node: Node, kind: str) -> Node:
    if node.kind == kind:
        return node
    if node.op == "scalar":
        return scalar(node.argument, kind, node.shape)
    return make("cast", (node,), node.shape, kind)


def _common_kind(operands: Sequence[Operand]) -> str:
    kinds = (e.kind if isinstance(e, Node) else type(e).__name__[0] for e in operands)
    return max(kinds, key=_RANKS.index)


def _as_kind(operands: Sequence[Operand], kind: str) -> list[Node]:
    return [cast(e, kind) if isinstance(e, Node) else scalar(e, kind) for e in operands]


def elementwise(name: str, *operands: Operand) -> Node:
    if name not in FORMULAS:
        raise UntraceableError(f"uses numpy.{name}")
    kind = "f" if name in FLOAT_ONLY else "b" if name in LOGICAL else _common_kind(operands)
    sources = together(_as_kind(operands, kind))
    if name == "power":
        base, exponent = sources
        if exponent.op == "scalar" and exponent.argument in range(_MOST_SQUARINGS):
            result = scalar(1, kind, base.shape)
            for _ in range(int(exponent.argument)):
                result = elementwise("multiply", result, base)
            return result
    return make(name, sources, sources[0].shape, "b" if name in COMPARISONS else kind)


def where(condition: Operand, chosen: Operand, otherwise: Operand) -> Node:
    kind = _common_kind([chosen, otherwise])
    sources = together(_as_kind([condition], "b") + _as_kind([chosen, otherwise], kind))
    return make("where", sources, sources[0].shape, kind)


def reduce(name: str, node: Node, axis: Any = None, keepdims: bool = False) -> Node:
    if name not in IDENTITIES:
        raise UntraceableError(f"uses numpy.{name}.reduce")
    shape, rank = node.shape, len(node.shape)
    axes = sorted(range(rank) if axis is None else normalize_axis_tuple(axis, rank))
    if node.kind == "b":
        total = reduce(name, cast(node, "i"), axis, keepdims)
        return total if name in ("add", "multiply") else cast(total, "b")
    before = [each for each in range(axes[-1] if axes else 0) if each not in axes]
    after = [each for each in range(rank) if each not in (*before, *axes)]
    outer, length, inner = (math.prod(shape[a] for a in group) for group in (before, axes, after))
    node = transpose(node, [*before, *axes, *after])
    while length != 1:
        split = reduction_split(outer * inner, length)
        source, length = reshape(node, (outer, length, inner)), max(-(-length // split), 1)
        node = make("reduce", (source,), (outer, length, inner), node.kind, (name, split))
    kept = [1 if a in axes else shape[a] for a in range(rank) if keepdims or a not in axes]
    return reshape(node, kept)


def place_of(name: str, node: Node, axis: int | None = None, keepdims: bool = False) -> Node:
    """argmax or argmin: the first place that holds the extreme."""
    sizes = list(node.shape)
    if axis is not None:
        axis = normalize_axis_index(axis, len(sizes))
        sizes = [size if at == axis else 1 for at, size in enumerate(sizes)]
    is_extreme = elementwise("equal", node, reduce(name, node, axis, True))
    places = where(is_extreme, iota(tuple(sizes)), math.prod(sizes) - 1)
    return reduce("minimum", places, axis, keepdims)


def matmul(left: Node, right: Node) -> Node:
    a = reshape(left, (1, -1)) if len(left.shape) == 1 else left
    b = reshape(right, (-1, 1)) if len(right.shape) == 1 else right
    (m, k), n = a.shape[-2:], b.shape[-1]
    if b.shape[-2] != k:
        raise ValueError(f"cannot multiply shapes {left.shape} and {right.shape}")
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape = *stack, *left.shape[-2:-1], *right.shape[1:][-1:]
    a, b = (
        reshape(broadcast(cast(each, "f"), (*stack, *sides)), (math.prod(stack), *sides))
        for each, sides in ((a, (m, k)), (b, (k, n)))
    )
    if 1 in (m, k, n):  # a tile would be mostly empty
        terms = elementwise("multiply", reshape(a, (*a.shape, 1)), reshape(b, (-1, 1, k, n)))
        return reshape(reduce("add", terms, 2), shape)
    split = product_split(a.shape[0], m, k, n)
    parts = make("matmul", (a, b), (-(-k // split), a.shape[0], m, n), "f", split)
    return reshape(reduce("add", parts, 0), shape)


def take(table: Node, indices: Node, axis: int | None = None) -> Node:
    """Indices below 0 count from the end. The caller makes sure that none is out of range."""
    if axis is None:
        table, axis = reshape(table, (-1,)), 0
    axis = normalize_axis_index(axis, len(table.shape))
    before, size, after = table.shape[:axis], table.shape[axis], table.shape[axis + 1 :]
    sources = reshape(table, (math.prod(before), size, math.prod(after))), cast(indices, "i")
    return make("take", sources, (*before, *indices.shape, *after), table.kind)


def concatenate(parts: Sequence[Node], axis: int | None = 0) -> Node:
    if axis is None:
        parts, axis = [reshape(each, (-1,)) for each in parts], 0
    axis, kind = normalize_axis_index(axis, len(parts[0].shape)), _common_kind(parts)
    if len({(*each.shape[:axis], *each.shape[axis + 1 :]) for each in parts}) > 1:
        raise ValueError("the arrays' other dimensions must match")
    if len(parts) == 1:
        return parts[0]
    shape = list(parts[0].shape)
    shape[axis] = sum(each.shape[axis] for each in parts)
    whole, ranges, start = iota(tuple(shape)), list(map(range, shape)), 0
    sources = []
    for part in parts:
        ranges[axis] = range(start, start := start + part.shape[axis])
        sources += [window(whole, ranges), cast(part, kind)] if part.size else []
    return make("assemble", tuple(sources), whole.shape, kind, False)


def scatter(base: Node, positions: Node, values: Node) -> Node:
    """The base, with values at flat positions. Of several for one position, any may be kept."""
    sources = iota(base.shape), base, positions, broadcast(cast(values, base.kind), positions.shape)
    return make("assemble", sources, base.shape, base.kind, True)
