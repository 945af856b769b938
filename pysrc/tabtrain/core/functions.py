"""Functions of tensors: activations, joining and choosing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from tabtrain.core import activations
from tabtrain.core.arrays import Array, as_array
from tabtrain.core.configurable import known_name
from tabtrain.core.kernels import overflowing
from tabtrain.core.symbolic import SymbolicTensor, operation
from tabtrain.core.tape import Backward, current_tape
from tabtrain.core.tensor import Tensor, as_tensor, record, require_broadcast, tensor, unbroadcast
from tabtrain.errors import TabtrainError


class ActivationFunction(activations.Activation):
    """An activation that takes tensors, and the options that it has in Keras."""

    def __call__(self, x: object, *arguments: Any, **options: Any) -> Tensor:
        source: Any = x if isinstance(x, Tensor | SymbolicTensor) else tensor(x)
        if arguments or options:
            if self.name not in _WITH_OPTIONS:
                raise TabtrainError(f"{self.name} takes one tensor, and no options.")
            return _WITH_OPTIONS[self.name](source, *arguments, **options)
        if isinstance(source, SymbolicTensor):
            return activate(source, self.name)
        with np.errstate(over="ignore"):
            return record_activated(source.stable_data(), (source,), lambda g: (g,), self)

    def __reduce__(self) -> str:
        return self.name  # pickle finds it in this module


@cache
def _network_activation(name: str) -> activations.Activation:
    from tabtrain.core import network_activations

    found: activations.Activation = getattr(network_activations, name)
    return found


def _on_first_use(name: str) -> ActivationFunction:
    """No lesson has one of these, so their formulas load when they are needed."""
    return ActivationFunction(
        name,
        lambda z: _network_activation(name).forward(z),
        lambda g, z, y: _network_activation(name).backward(g, z, y),
    )


linear = _on_first_use("linear")
relu = ActivationFunction(*activations.relu)
sigmoid = ActivationFunction(*activations.sigmoid)
tanh = ActivationFunction(*activations.tanh)
softmax = ActivationFunction(*activations.softmax)
leaky_relu = ActivationFunction(*activations.leaky_relu)
elu = ActivationFunction(*activations.elu)
softplus = ActivationFunction(*activations.softplus)
silu = swish = ActivationFunction(*activations.silu)
gelu = _on_first_use("gelu")
selu = _on_first_use("selu")
relu6 = _on_first_use("relu6")
hard_sigmoid = _on_first_use("hard_sigmoid")
tfjs_hard_sigmoid = _on_first_use("tfjs_hard_sigmoid")
hard_silu = hard_swish = _on_first_use("hard_silu")
softsign = _on_first_use("softsign")
exponential = _on_first_use("exponential")
mish = _on_first_use("mish")
log_softmax = _on_first_use("log_softmax")
ACTIVATION_FUNCTIONS = {
    name: each for name, each in dict(globals()).items() if isinstance(each, ActivationFunction)
}


def find_activation(activation: str | ActivationFunction | None) -> ActivationFunction | None:
    """None stands for linear."""
    if callable(activation) and not isinstance(activation, ActivationFunction):
        raise TabtrainError(
            f"Expected an activation's name, such as 'relu', but got {activation!r}. Leave it out, "
            "and follow the layer with one such as LeakyReLU(0.1) or Lambda(function)."
        )
    if activation is not None and not isinstance(activation, ActivationFunction):
        activation = ACTIVATION_FUNCTIONS[
            known_name(ACTIVATION_FUNCTIONS, activation, "activation")
        ]
    return None if activation is linear else activation


@operation
def activate(x: object, name: str) -> Tensor:
    return ACTIVATION_FUNCTIONS[name](x)


def get(identifier: str | ActivationFunction | None) -> ActivationFunction:
    """Keras's way for a layer of your own to take an activation."""
    return identifier if callable(identifier) else find_activation(identifier) or linear


def _relu(
    x: Tensor, negative_slope: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Tensor:
    below = (x - threshold) * negative_slope if negative_slope else 0
    y = where(x > threshold, x, below)
    return y if max_value is None else where(y >= max_value, max_value, y)


def _gelu(x: Tensor, approximate: bool = False) -> Tensor:
    if not approximate:
        return gelu(x)
    return x * (1 + tanh((x + 0.044715 * x * x * x) * (2 / np.pi) ** 0.5)) / 2


def _along_axis(activation: ActivationFunction) -> Callable[..., Tensor]:
    def apply(x: Tensor, axis: int = -1) -> Tensor:
        if not isinstance(axis, int) or not -x.ndim <= axis < x.ndim:
            raise TabtrainError(f"Expected one axis of shape {x.shape}, but got {axis!r}.")
        order = list(range(x.ndim))
        order[axis], order[-1] = order[-1], order[axis]
        is_last = order == sorted(order)
        return activation(x) if is_last else activation(x.transpose(order)).transpose(order)

    return apply


_WITH_OPTIONS: dict[str, Callable[..., Tensor]] = {
    "relu": _relu,
    "leaky_relu": lambda x, negative_slope=activations.LEAK: _relu(x, negative_slope),
    "elu": lambda x, alpha=1.0: where(x > 0, x, elu(x) * alpha),
    "gelu": _gelu,
    "softmax": _along_axis(softmax),
    "log_softmax": _along_axis(log_softmax),
}


class Probabilities(Tensor):
    """The result of softmax or sigmoid, which remembers its logits.

    Cross-entropy works from the logits, where it is stable, so no loss applies a softmax twice. It
    never reads the probabilities, which is why they are worked out only on demand.
    """

    def __init__(self, logits: Tensor, activation: ActivationFunction) -> None:
        self.logits, self.activation = logits, activation
        tape = current_tape.get()
        self.tracked = tape is not None and logits.tracked
        if tape is not None and self.tracked:
            tape.append((self, (logits,), self._backward))

    @cached_property
    @overflowing
    def data(self) -> Array:  # type: ignore[override]
        return self.activation.forward(self.logits.data)

    def _backward(self, gradient: Array) -> tuple[Array]:
        return (self.activation.backward(gradient, self.logits.data, self.data),)

    def __reduce__(self) -> tuple[Any, ...]:
        return Probabilities, (self.logits, self.activation)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.logits.shape

    @property
    def ndim(self) -> int:
        return self.logits.ndim

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.logits.dtype

    def reshape(self, *shape: Any) -> Tensor:
        logits = self.logits.reshape(*shape)
        if self.activation is sigmoid or logits.shape[-1:] == self.shape[-1:]:
            return Probabilities(logits, self.activation)
        return super().reshape(*shape)

    def __getitem__(self, index: Any) -> Tensor:
        picks_rows = self.ndim > 1 and isinstance(index, int | slice)
        if self.activation is sigmoid or picks_rows:
            return Probabilities(self.logits[index], self.activation)
        return super().__getitem__(index)


def record_activated(
    z: Array, inputs: Sequence[Tensor], backward: Backward, activation: ActivationFunction | None
) -> Tensor:
    """activation(record(z, inputs, backward)) fused into one operation."""
    if activation is None:
        return record(z, inputs, backward)
    if activation is softmax or activation is sigmoid:
        return Probabilities(record(z, inputs, backward), activation)
    y = activation.forward(z)
    return record(y, inputs, lambda g: backward(activation.backward(g, z, y)))


def as_tensors(values: Sequence[object]) -> list[Tensor]:
    """As tensors, with plain numbers in the type of the first tensor among them."""
    dtype = next((each.dtype for each in values if isinstance(each, Tensor)), np.float32)
    return [as_tensor(each, dtype) for each in values]


def _join(join: Any, tensors: Sequence[object], axis: int, need: str) -> tuple[list[Tensor], Array]:
    parts = as_tensors(tensors)
    try:
        return parts, join([each.data for each in parts], axis)
    except ValueError:
        shapes = [each.shape for each in parts]
        raise TabtrainError(f"Expected {need} {axis}, but got {shapes}.") from None


@operation
def concat(tensors: Sequence[object], axis: int = 0) -> Tensor:
    """Join tensors along an axis that they have.

    >>> import tabtrain as tt
    >>> tt.concat([[1, 2], [3]]), tt.stack([[1], [2]], axis=1)
    (tensor([1., 2., 3.]), tensor([[1., 2.]]))
    """
    parts, joined = _join(np.concatenate, tensors, axis, "shapes that differ only along axis")
    cuts = np.cumsum([each.shape[axis] for each in parts[:-1]], dtype=np.intp)
    return record(joined, parts, lambda g: np.split(g, cuts, axis))


@operation
def stack(tensors: Sequence[object], axis: int = 0) -> Tensor:
    """Join tensors of one shape along a new axis."""
    parts, joined = _join(np.stack, tensors, axis, "equal shapes with room for a new axis")
    return record(joined, parts, lambda g: list(np.moveaxis(g, axis, 0)))


@operation
def where(condition: object, chosen: object, otherwise: object) -> Tensor:
    """`chosen` where the condition holds, and `otherwise` elsewhere.

    >>> import tabtrain as tt
    >>> x = tt.tensor([-2, 3])
    >>> tt.where(x > 0, x, 0), tt.minimum(x, 1), tt.clip(x, -1, 1)
    (tensor([0., 3.]), tensor([-2.,  1.]), tensor([-1.,  1.]))
    """
    holds = as_array(condition, bool)
    a, b = as_tensors([chosen, otherwise])
    for left, right in ((a.shape, b.shape), (holds.shape, a.shape), (holds.shape, b.shape)):
        require_broadcast(left, right)
    return record(
        np.where(holds, a.data, b.data),
        (a, b),
        lambda g: (
            unbroadcast(np.where(holds, g, 0), a.shape) if a.tracked else None,
            unbroadcast(np.where(holds, 0, g), b.shape) if b.tracked else None,
        ),
    )


def _extreme(loses: np.ufunc, left: object, right: object) -> Tensor:
    a, b = as_tensors([left, right])
    require_broadcast(a.shape, b.shape)
    return where(loses(a.data, b.data) | np.isnan(b.data), b, a)


@operation
def maximum(left: object, right: object) -> Tensor:
    """The larger of each pair. At a tie, the gradient goes to the left."""
    return _extreme(np.less, left, right)


@operation
def minimum(left: object, right: object) -> Tensor:
    """The smaller of each pair. At a tie, the gradient goes to the left."""
    return _extreme(np.greater, left, right)


@operation
def clip(values: object, low: float | None = None, high: float | None = None) -> Tensor:
    return as_tensor(values).clip(low, high)


@operation
def transpose(values: object, axes: Sequence[int] | None = None) -> Tensor:
    return as_tensor(values).transpose(axes)
