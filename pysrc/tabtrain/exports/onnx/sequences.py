"""Recurrent layers and attention in ONNX's operators.

A recurrent layer is a Scan of its step. The format's own LSTM and GRU know only some activations,
and only padding at the end of a sequence.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tabtrain.core.functions import ActivationFunction
from tabtrain.core.layers.activation_layers import MASKED_SCORE
from tabtrain.core.layers.attention import MultiHeadAttention, Projection
from tabtrain.core.layers.base import Shape
from tabtrain.core.layers.recurrent import GRU, LSTM, Recurrent
from tabtrain.core.layers.wrappers import MERGES, Bidirectional
from tabtrain.core.nests import flatten

if TYPE_CHECKING:
    from tabtrain.exports.onnx.graph import Value


def _activate(activation: ActivationFunction | None, z: Value) -> Value:
    return z.graph.activation(activation.name if activation else "linear", z)


def _step(layer: Recurrent, projected: Value, h: Value, c: Value | None = None) -> list[Value]:
    """The new states."""
    units, kernel = layer.units, layer.recurrent_kernel.data

    def block(values: Value, number: int) -> Value:
        return values.slice(1, number * units, (number + 1) * units)

    if isinstance(layer, GRU):
        product = h @ kernel + layer.bias.data[1] if layer.reset_after else h @ kernel[:, :-units]
        update, reset = (
            _activate(layer.recurrent_activation, block(projected, at) + block(product, at))
            for at in (0, 1)
        )
        carried = (
            reset * block(product, 2) if layer.reset_after else (reset * h) @ kernel[:, -units:]
        )
        candidate = _activate(layer.activation, block(projected, 2) + carried)
        return [update * (h - candidate) + candidate]
    z = projected + h @ kernel
    if not isinstance(layer, LSTM):
        return [_activate(layer.activation, z)]
    assert c is not None
    i, f, o = (_activate(layer.recurrent_activation, block(z, at)) for at in (0, 1, 3))
    c = f * c + i * _activate(layer.activation, block(z, 2))
    return [o * _activate(layer.activation, c), c]


def recurrent(
    layer: Recurrent,
    x: Value,
    shape: Shape,
    initial_state: Value | Sequence[Value] | None = None,
    mask: Value | None = None,
) -> Any:
    graph, count = x.graph, layer.state_count
    if initial_state is None:
        sizes = graph.op("Concat", x.sizes(0, 1), graph.integers([layer.units]), axis=0)
        initial_state = [graph.op("Expand", graph.constant(0, x.dtype), sizes)] * count
    bias = layer.bias.data.reshape(-1, layer.blocks * layer.units)[0]
    scanned = [x @ layer.kernel.data + bias, *([] if mask is None else [mask.expand_dims(2)])]
    scanned = [each.transpose(1, 0, 2) for each in scanned]

    def step(*given: Value) -> list[Value]:
        states, (projected, *counts) = given[:count], given[count:]
        new = _step(layer, projected, *states)
        if not counts:
            return [*new, new[0]]
        new = [graph.where(counts[0], *pair) for pair in zip(new, states, strict=True)]
        return [*new, new[0] * counts[0].cast(x.dtype) if layer.zero_output_for_mask else new[0]]

    scanned = [each.flip(0) if layer.go_backwards else each for each in scanned]
    *states, outputs = graph.scan(step, flatten(initial_state), scanned)
    outputs = outputs.transpose(1, 0, 2) if layer.return_sequences else outputs.take(-1)
    return [outputs, *states] if layer.return_state else outputs


def bidirectional(
    layer: Bidirectional,
    x: Value,
    shape: Shape,
    initial_state: Sequence[Value] | None = None,
    mask: Value | None = None,
) -> Any:
    cut = layer.layer.state_count
    halves = (initial_state[:cut], initial_state[cut:]) if initial_state else (None, None)
    (forward, *ends), (backward, *starts) = (
        flatten(recurrent(inner, x, shape, half, mask))
        for inner, half in zip((layer.layer, layer.backward_layer), halves, strict=True)
    )
    if layer.layer.return_sequences:
        backward = backward.flip(1)
    if layer.merge_mode is None:
        return [forward, backward, *ends, *starts]
    if layer.merge_mode == "concat":
        merged = x.graph.op("Concat", forward, backward, axis=-1)
    else:
        merged = MERGES[layer.merge_mode](forward, backward)
    return [merged, *ends, *starts] if ends else merged


def masked_softmax(scores: Value, mask: Value | None, axis: int, evens_out: bool = False) -> Value:
    graph = scores.graph
    if mask is None:
        return graph.op("Softmax", scores, axis=axis)
    replaced = graph.where(mask, scores, graph.constant(MASKED_SCORE, scores.dtype))
    shares = graph.op("Softmax", replaced, axis=axis)
    return shares if evens_out else shares * mask.cast(scores.dtype)


def _projected(layer: Projection, x: Value) -> Value:
    kernel, width = layer.kernel.data, math.prod(layer.sizes)
    z = x @ kernel.reshape(-1, width) + layer.bias.data.ravel()
    return z.reshape(0, 0, *layer.sizes)


def attention(
    layer: MultiHeadAttention,
    query: Value,
    shape: Shape,
    value: Value,
    key: Value | None = None,
    query_mask: Value | None = None,
    value_mask: Value | None = None,
    key_mask: Value | None = None,
    attention_mask: Value | None = None,
    return_attention_scores: bool = False,
    use_causal_mask: bool = False,
) -> Any:
    graph = query.graph
    queries = _projected(layer.query_dense, query).transpose(0, 2, 1, 3) * layer.key_dim**-0.5
    scores = queries @ _projected(layer.key_dense, key or value).transpose(0, 2, 3, 1)
    masks = []
    for given, missing in ((query_mask, (1, 3)), (value_mask, (1, 2)), (key_mask, (1, 2))):
        if given is not None:
            masks.append(given.cast(bool).expand_dims(*missing))
    if attention_mask is not None:
        masks.append(_for_each_head(attention_mask.cast(bool)))
    if use_causal_mask:
        everywhere = graph.op("Expand", graph.constant(1, query.dtype), scores.sizes(2))
        masks.append(graph.op("Trilu", everywhere, upper=0).cast(bool))
    mask = None
    for each in masks:
        mask = each if mask is None else graph.op("And", mask, each)
    weights = masked_softmax(scores, mask, -1, layer.evens_out(return_attention_scores))
    means = weights @ _projected(layer.value_dense, value).transpose(0, 2, 1, 3)
    outputs = _projected(layer.output_dense, means.transpose(0, 2, 1, 3).reshape(0, 0, -1))
    return [outputs, weights] if return_attention_scores else outputs


def _for_each_head(mask: Value) -> Value:
    """With the axes (rows, heads, queries, keys), from those of four, three or two that it has."""
    graph = mask.graph
    one = graph.integers([1])
    outer = graph.op("Concat", mask.sizes(0, -2), one, one, axis=0).slice(0, 0, 2)
    return graph.op("Reshape", mask, graph.op("Concat", outer, mask.sizes(-2), axis=0))
