"""Checking that what a cross-entropy is given can be logits, or probabilities that know theirs."""

from collections.abc import Iterator
from typing import Any

from tabtrain.core.functions import (
    ActivationFunction,
    Probabilities,
    find_activation,
    sigmoid,
    softmax,
)
from tabtrain.core.layers.composite import Composite
from tabtrain.core.layers.elementwise import Dropout
from tabtrain.core.losses import CrossEntropyLoss, are_probabilities
from tabtrain.core.nests import flatten
from tabtrain.core.symbolic import Operation, SymbolicTensor
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError


def require_logits(loss: CrossEntropyLoss, sample: Tensor, output: SymbolicTensor) -> None:
    is_known = isinstance(sample, Probabilities)
    has_lost_logits = not is_known and are_probabilities(sample.data) and bool(sample.data.all())
    for activation, after in _last_activations(output, (), loss.from_logits is None, set()):
        if is_known and not any(isinstance(each, Dropout) for each in after):
            continue
        if activation in (softmax, sigmoid):
            has_lost_logits = True
        elif isinstance(activation, ActivationFunction) and not after:
            raise TabtrainError(
                f"{loss.name} expects the last activation to be 'softmax', 'sigmoid' or None, but "
                f"it is {activation.name!r}. Change the last layer."
            )
    if has_lost_logits:
        raise TabtrainError(
            f"{loss.name} would take this model's probabilities for logits. Make softmax or "
            "sigmoid its last step, or give the loss from_logits=False."
        )


def _last_activations(
    output: SymbolicTensor, after: tuple[Any, ...], through_merges: bool, seen: set[Any]
) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each that no weights follow, with the layers that do follow it."""
    pending = [(output, after)]
    while pending:
        tensor, after = pending.pop()
        node, layer = tensor.node, tensor.node.operation
        if node in seen:
            continue
        seen.add(node)
        if isinstance(layer, Operation):
            activation = find_activation(node.arguments[1]) if layer.name == "activate" else None
            activation = {"sigmoid": sigmoid, "softmax": softmax}.get(layer.name, activation)
        else:
            activation = getattr(layer, "activation", None)
        if isinstance(layer, Composite) and layer.graph and layer.is_its_graph:
            place = [each is tensor for each in flatten(node.outputs)].index(True)
            inner = flatten(layer.graph.outputs)[place]
            yield from _last_activations(inner, after, through_merges, seen)
        elif activation:
            yield activation, after
        is_open = not activation and not getattr(layer, "variables", None)
        if is_open and (through_merges or len(node.inputs) == 1):
            pending += [(each, (*after, layer)) for each in node.inputs]
