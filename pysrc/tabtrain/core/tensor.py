"""Tensors and their operations. Each derivative stands beside its forward rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array, choose, to_floats, traced
from tabtrain.core.matmul import matmul
from tabtrain.core.tape import Backward, current_tape
from tabtrain.errors import TabtrainError

Axis = int | tuple[int, ...] | None
# The gradient of one operand, from the result's gradient and both operands.
OperandGradient = Callable[[Array, Array, Array], Array]
_BASIC_INDEX = (int, slice, type(None), type(...))


def record(value: Array, inputs: Sequence[Tensor], rule: Backward) -> Tensor:
    """Make an operation of a numpy result, the tensors that it came from, and its derivative.

    The rule turns the result's gradient into one gradient for each input, and leaves it unchanged.

    >>> import tabtrain as tt
    >>> def cube(x):
    ...     return tt.record(x.data**3, [x], lambda gradient: [gradient * 3 * x.data**2])
    >>> x = tt.variable(2.0)
    >>> float(tt.gradients(lambda: cube(x), [x])[0])
    12.0
    """
    result = Tensor(value)
    tape = current_tape.get()
    if tape is not None:
        for source in inputs:
            if source.tracked:
                result.tracked = True
                tape.append((result, inputs, rule))
                break
    return result


def unbroadcast(gradient: Array, shape: tuple[int, ...]) -> Array:
    """Sum a gradient over the axes along which its operand was repeated."""
    if gradient.shape == shape:
        return gradient
    extra = gradient.ndim - len(shape)
    axes = (*range(extra), *(extra + axis for axis, size in enumerate(shape) if size == 1))
    return np.reshape(gradient.sum(axis=axes), shape)


def require_broadcast(left: tuple[int, ...], right: tuple[int, ...]) -> None:
    flat, column = sorted((left, right), key=len)
    if len(flat) == 1 and flat[0] > 1 and column == (flat[0], 1):
        raise TabtrainError(
            f"Expected equal shapes, but got {left} and {right}, which would pair every row with "
            "every other. Use .reshape(-1) on the column, or .reshape(1, -1) for all pairs."
        )
    if any(a != b and 1 not in (a, b) for a, b in zip(left[::-1], right[::-1], strict=False)):
        raise TabtrainError(
            f"Expected shapes that are equal or broadcast, but got {left} and {right}. "
            "Reshape one of them."
        )


def _require_product(left: tuple[int, ...], right: tuple[int, ...]) -> None:
    stacks = zip(left[-3::-1], right[-3::-1], strict=False)
    inner = right[-2:][:1]
    if not inner or left[-1:] != inner or any(a != b and 1 not in (a, b) for a, b in stacks):
        raise TabtrainError(
            f"Expected shapes (..., m, k) @ (..., k, n), but got {left} @ {right}. "
            "Transpose one side, or reshape it."
        )


def _is_symbolic(value: object) -> bool:
    return getattr(type(value), "is_symbolic", False)


def _operator(
    forward: Callable[[Array, Array], Array],
    left_gradient: OperandGradient,
    right_gradient: OperandGradient,
) -> tuple[Callable[[Tensor, object], Tensor], Callable[[Tensor, object], Tensor]]:
    """An elementwise operator and its reflected form."""

    def apply(left: Tensor, right: Tensor) -> Tensor:
        a, b = left.data, right.data
        if a.shape != b.shape and a.shape and b.shape:
            require_broadcast(a.shape, b.shape)
        return record(
            forward(a, b),
            (left, right),
            lambda g: (
                unbroadcast(left_gradient(g, a, b), a.shape) if left.tracked else None,
                unbroadcast(right_gradient(g, a, b), b.shape) if right.tracked else None,
            ),
        )

    def method(self: Tensor, other: Any) -> Tensor:
        if isinstance(other, Tensor):
            return apply(self, other)
        return NotImplemented if _is_symbolic(other) else apply(self, as_tensor(other, self.dtype))

    return method, lambda self, other: apply(as_tensor(other, self.dtype), self)


def _comparison(compare: np.ufunc) -> Callable[[Tensor, object], Any]:
    return lambda self, other: (
        NotImplemented
        if _is_symbolic(other)
        else compare(self.data, as_tensor(other, self.dtype).data)
    )


class Tensor:
    """An array of numbers whose operations can be differentiated.

    >>> import tabtrain as tt
    >>> tt.tensor([[3, 3]]) @ tt.tensor([[2], [2]])
    tensor([[12.]])
    >>> print(tt.tensor(2) + 3)
    5.0
    """

    __slots__ = ("data", "tracked")
    __array_priority__ = 10_000  # so that array * tensor, like tensor * array, is recorded
    __pandas_priority__ = 10_000
    is_variable = False

    def __init__(self, data: Array) -> None:
        self.data = data
        self.tracked = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def ndim(self) -> int:
        return self.data.ndim

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype

    def numpy(self) -> Array:
        """A copy of the values."""
        return np.array(self.data, like=traced(self.data))

    def tolist(self) -> Any:
        return self.data.tolist()

    def __index__(self) -> int:
        """So that a result of ops.argmax can pick from a list."""
        if self.shape or not float(self.data).is_integer():
            raise TypeError(f"Expected one whole number, but got {self!r}.")
        return int(self.data)

    def item(self) -> float:
        if self.data.size != 1:
            raise TabtrainError(
                f"Expected one number, but the tensor has shape {self.shape}. "
                "Index it, reduce it with .mean(), or use .tolist()."
            )
        return float(self.data.item())

    __float__ = item

    def __int__(self) -> int:
        return int(self.item())

    def __round__(self, digits: int | None = None) -> float:
        return round(self.item(), digits)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if self.tracked and current_tape.get() is not None:
            raise TabtrainError(
                "Expected tensor operations inside a loss, but a tensor was turned into a numpy "
                "array, which has no gradient. Use its own methods, such as t.exp() for np.exp(t), "
                "or t.numpy() if it is meant as a constant."
            )
        # Training changes a variable in place, which must not reach arrays taken from it earlier.
        copy = True if self.is_variable else copy
        return np.array(self.data, dtype=dtype, copy=copy, like=traced(self.data))

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __str__(self) -> str:
        return str(self.data)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __repr__(self) -> str:
        opening = f"{type(self).__name__.lower()}("
        values = np.array2string(self.data, separator=", ", prefix=opening) if self.ndim else self
        return f"{opening}{values})"

    __hash__ = object.__hash__
    __eq__, __ne__ = _comparison(np.equal), _comparison(np.not_equal)
    __lt__, __le__ = _comparison(np.less), _comparison(np.less_equal)
    __gt__, __ge__ = _comparison(np.greater), _comparison(np.greater_equal)

    __add__, __radd__ = _operator(np.add, lambda g, a, b: g, lambda g, a, b: g)
    __sub__, __rsub__ = _operator(np.subtract, lambda g, a, b: g, lambda g, a, b: -g)
    __mul__, __rmul__ = _operator(np.multiply, lambda g, a, b: g * b, lambda g, a, b: g * a)
    __truediv__, __rtruediv__ = _operator(
        np.divide, lambda g, a, b: g / b, lambda g, a, b: -g * a / (b * b)
    )
    __pow__, __rpow__ = _operator(
        np.power,
        lambda g, a, b: g * b * a ** np.where(b == 0, 1, b - 1),
        lambda g, a, b: g * a**b * np.log(np.where(a == 0, 1, a)),
    )

    def __neg__(self) -> Tensor:
        return record(-self.data, (self,), lambda g: (-g,))

    def __matmul__(self, other: object) -> Tensor:
        if _is_symbolic(other):
            return NotImplemented
        right = as_tensor(other, self.dtype)
        _require_product(self.shape, right.shape)
        if right.ndim == 1:
            return (self @ right[:, None])[..., 0]
        if self.ndim == 1:
            return (self[None] @ right)[..., 0, :]
        if self.ndim > 2 and right.ndim == 2:  # one tall product beats many small ones
            rows = self.reshape(-1, self.shape[-1]) @ right
            return rows.reshape(*self.shape[:-1], right.shape[1])
        a, b = self.data, right.data
        return record(
            matmul(a, b),
            (self, right),
            lambda g: (
                unbroadcast(matmul(g, b.mT), a.shape) if self.tracked else None,
                unbroadcast(matmul(a.mT, g), b.shape) if right.tracked else None,
            ),
        )

    def __rmatmul__(self, other: object) -> Tensor:
        return as_tensor(other, self.dtype) @ self

    def __getitem__(self, index: Any) -> Tensor:
        if isinstance(index, Tensor):
            index = index.data.astype(np.intp)

        parts = index if isinstance(index, tuple) else (index,)
        may_repeat = not all(isinstance(part, _BASIC_INDEX) for part in parts)

        def scatter(gradient: Array) -> tuple[Array]:
            whole = np.zeros_like(self.data)
            if may_repeat:
                np.add.at(whole, index, gradient)
            else:
                whole[index] = gradient
            return (whole,)

        return record(self.data[index].copy(), (self,), scatter)

    def stable_data(self) -> Array:
        """Values that no training step will change under a view: a variable's are copied."""
        return self.data.copy() if self.is_variable else self.data

    def reshape(self, *shape: Any) -> Tensor:
        try:
            reshaped = self.stable_data().reshape(*shape)
        except ValueError as error:
            raise TabtrainError(f"A tensor of shape {self.shape}: {error}.") from None
        return record(reshaped, (self,), lambda g: (g.reshape(self.shape),))

    def transpose(self, *axes: Any) -> Tensor:
        """With its axes in this order, or reversed."""
        if len(axes) == 1 and not isinstance(axes[0], int):
            axes = tuple(axes[0] or ())
        order = [axis + self.ndim if axis < 0 else axis for axis in axes or range(self.ndim)[::-1]]
        if sorted(order) != list(range(self.ndim)):
            raise TabtrainError(
                f"Expected each axis of shape {self.shape} once, but got the order {axes}."
            )
        inverse = np.argsort(order)
        return record(
            self.stable_data().transpose(order), (self,), lambda g: (g.transpose(inverse),)
        )

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def _broadcast_back(self, reduced: Array, axis: Axis, keepdims: bool) -> Array:
        """Repeat a reduction's result, or its gradient, back to this tensor's shape."""
        kept = reduced if keepdims or axis is None else np.expand_dims(reduced, axis)
        return np.full(self.shape, kept, self.dtype, like=traced(self.data))

    # dtype and out are what numpy.sum(tensor) and its like pass to these methods.
    def sum(
        self, axis: Axis = None, keepdims: bool = False, *, dtype: None = None, out: None = None
    ) -> Tensor:
        total = self.data.sum(axis=axis, keepdims=keepdims)
        return record(total, (self,), lambda g: (self._broadcast_back(g, axis, keepdims),))

    def mean(
        self, axis: Axis = None, keepdims: bool = False, *, dtype: None = None, out: None = None
    ) -> Tensor:
        total = self.sum(axis, keepdims)
        return total / (self.data.size // total.data.size)

    def max(self, axis: Axis = None, keepdims: bool = False, *, out: None = None) -> Tensor:
        largest = self.data.max(axis=axis, keepdims=keepdims)

        def share_among_ties(gradient: Array) -> tuple[Array]:
            winners = (self.data == self._broadcast_back(largest, axis, keepdims)).astype(
                self.dtype
            )
            winners /= winners.sum(axis=axis, keepdims=True)
            return (winners * self._broadcast_back(gradient, axis, keepdims),)

        return record(largest, (self,), share_among_ties)

    def min(self, axis: Axis = None, keepdims: bool = False, *, out: None = None) -> Tensor:
        return -(-self).max(axis, keepdims)

    def argmax(self, axis: int | None = None) -> Any:
        return self.data.argmax(axis)

    def square(self) -> Tensor:
        return self * self

    def sqrt(self) -> Tensor:
        root = np.sqrt(self.data)
        return record(root, (self,), lambda g: (g / (2 * root),))

    def exp(self) -> Tensor:
        power = np.exp(self.data)
        return record(power, (self,), lambda g: (g * power,))

    def log(self) -> Tensor:
        return record(np.log(self.data), (self,), lambda g: (g / self.data,))

    def sin(self) -> Tensor:
        return record(np.sin(self.data), (self,), lambda g: (g * np.cos(self.data),))

    def cos(self) -> Tensor:
        return record(np.cos(self.data), (self,), lambda g: (-g * np.sin(self.data),))

    def clip(self, low: float | None, high: float | None, *, out: None = None) -> Tensor:
        clipped = np.clip(self.data, low, high).astype(self.dtype, copy=False)
        return record(clipped, (self,), lambda g: (g * (clipped == self.data),))

    def abs(self) -> Tensor:
        return record(np.abs(self.data), (self,), lambda g: (g * np.sign(self.data),))

    __abs__ = abs


class Variable(Tensor):
    """A tensor that optimizers change, unless it is frozen with `trainable = False`.

    State, such as a running mean, is changed only by its layer, and unfreezing passes it by.
    """

    __slots__ = ("is_state", "name")
    is_variable = True

    def __init__(self, data: Array, trainable: bool = True, name: str = "") -> None:
        self.data = data
        self.tracked = trainable
        self.is_state = not trainable
        self.name = name

    @property
    def trainable(self) -> bool:
        return self.tracked

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.tracked = bool(trainable)

    @property
    def value(self) -> Tensor:
        """Keras's way to read a variable, which here is a tensor already."""
        return self

    def assign(self, values: object) -> None:
        new = to_floats(values, self.dtype, "the new value")
        if new.shape != self.shape:
            raise TabtrainError(
                f"Expected a value of shape {self.shape}, but got {new.shape}. Reshape it."
            )
        self.data[...] = new

    def assign_add(self, values: object) -> None:
        self.assign(self.data + to_floats(values, self.dtype, "the change"))

    def assign_sub(self, values: object) -> None:
        self.assign(self.data - to_floats(values, self.dtype, "the change"))


def float_type(dtype: DTypeLike) -> np.dtype[Any]:
    types = {name: np.dtype(name) for name in ("float32", "float64")}
    return choose(types, np.dtype(dtype).name, "dtype")


def as_tensor(values: object, dtype: DTypeLike = np.float32) -> Tensor:
    return values if isinstance(values, Tensor) else Tensor(to_floats(values, dtype, "the values"))


def tensor(values: object, dtype: DTypeLike = "float32") -> Tensor:
    """A constant, from a number, a list, an array or a pandas object.

    >>> import tabtrain as tt
    >>> tt.tensor(3.14), float(tt.tensor(3.14))
    (tensor(3.14), 3.140000104904175)
    """
    return Tensor(to_floats(values, float_type(dtype), "the values").copy())


def variable(values: object, dtype: DTypeLike = "float32", trainable: bool = True) -> Variable:
    """A tensor for an optimizer to learn, starting from the given values."""
    return Variable(tensor(values, dtype).data, trainable)
