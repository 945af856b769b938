"""Nodes that only rearrange another: they cost index arithmetic, and no memory."""

import math
from collections.abc import Sequence

import numpy as np

from tabtrain.gpu.index_algebra import runs_of
from tabtrain.gpu.nodes import Node, Shape, make, scalar


def dense_strides(shape: Shape) -> Shape:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


def layout(node: Node) -> tuple[Node, Shape, int]:
    """The node whose flat order it reads, with its strides and offset there."""
    if node.op == "view":
        return node.sources[0], node.argument[0], node.argument[1]
    return node.sources[0] if node.op == "reshape" else node, dense_strides(node.shape), 0


def viewed(node: Node) -> Node:
    """What lies under all its views."""
    while node.op in ("view", "reshape"):
        node = node.sources[0]
    return node


def strided(source: Node, shape: Shape, strides: Sequence[int], offset: int = 0) -> Node:
    if source.op == "scalar":
        return scalar(source.argument, source.kind, shape)
    axes = list(zip(shape, strides, dense_strides(shape), strict=True))
    is_whole = math.prod(shape) == source.size and not offset
    if is_whole and all(size == 1 or stride == dense for size, stride, dense in axes):
        return reshape(source, shape)
    steps = tuple([stride * (size != 1) for size, stride, _ in axes])
    return make("view", (source,), shape, source.kind, (steps, offset))


def _restrided(view: Node, shape: Shape) -> Node | None:
    """The view in another shape, if strides can still describe it."""
    source, strides, offset = layout(view)
    sizes, steps = runs_of(view.shape, strides)
    found, left, step = [], 1, 0
    for size in reversed(shape):
        if left == 1 != size:
            left, step = sizes.pop(), steps.pop()
        if left % size:
            return None
        found.append(step)
        left, step = left // size, step * size
    return strided(source, shape, found[::-1], offset)


def reshape(node: Node, shape: Sequence[int]) -> Node:
    if -1 in shape:
        rest = -math.prod(shape)
        shape = [node.size // rest if size == -1 else size for size in shape]
    if (shape := tuple(map(int, shape))) == node.shape:
        return node
    if math.prod(shape) != node.size:
        raise ValueError(f"cannot reshape array of size {node.size} into shape {shape}")
    if node.op == "reshape":
        return reshape(node.sources[0], shape)
    if node.op == "scalar":
        return scalar(node.argument, node.kind, shape)
    if node.op == "view" and node.size and (view := _restrided(node, shape)):
        return view
    return make("reshape", (node,), shape, node.kind)


def transpose(node: Node, axes: Sequence[int]) -> Node:
    source, strides, offset = layout(node)
    shape = tuple([node.shape[axis] for axis in axes])
    return strided(source, shape, [strides[axis] for axis in axes], offset)


def broadcast(node: Node, shape: Shape) -> Node:
    if node.shape == shape:
        return node
    source, strides, offset = layout(node)
    extra = len(shape) - len(node.shape)
    pairs = list(zip(node.shape, shape[extra:], strict=extra >= 0))
    if extra < 0 or any(own not in (1, size) for own, size in pairs):
        raise ValueError(f"could not broadcast shape {node.shape} into shape {shape}")
    steps = [stride * (size != 1) for stride, size in zip(strides, node.shape, strict=True)]
    return strided(source, shape, [0] * extra + steps, offset)


def together(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """Broadcast to one shape."""
    shapes = {each.shape for each in nodes if each.shape} or {()}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    return tuple([broadcast(each, shape) for each in nodes])


def window(node: Node, ranges: Sequence[range]) -> Node:
    """A range along each axis."""
    source, strides, offset = layout(node)
    pairs = list(zip(ranges, strides, strict=True))
    offset += sum([each.start * stride for each, stride in pairs])
    steps = [each.step * stride for each, stride in pairs]
    return strided(source, tuple(map(len, ranges)), steps, offset)
