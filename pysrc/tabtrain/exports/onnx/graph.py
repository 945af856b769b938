"""Builds an ONNX graph and writes it with the format's own schema. It knows no kind of model.

graph = Graph("doubler")
x = graph.input("x", np.float32, ["rows", 3])
graph.output("y", graph.op("Relu", x * 2), ["rows", 3])
data = graph.to_bytes()
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

# The site ships only this module of the onnx package, since the rest cannot load in a browser.
from onnx.onnx_ml_pb2 import AttributeProto, GraphProto, ModelProto, TensorProto

from tabtrain.core.activations import LEAK
from tabtrain.core.network_activations import SELU_ALPHA, SELU_SCALE

_IR_VERSION, _OPSET, _ML_OPSET = 8, 17, 2  # old enough for runtimes from 2022 on
_ML_DOMAIN, _ML_OPERATORS = "ai.onnx.ml", ("LabelEncoder",)
_TYPES = {
    "bool": TensorProto.BOOL,
    "uint8": TensorProto.UINT8,
    "int8": TensorProto.INT8,
    "int32": TensorProto.INT32,
    "int64": TensorProto.INT64,
    "float32": TensorProto.FLOAT,
    "float64": TensorProto.DOUBLE,
    "object": TensorProto.STRING,
}
_LEAST_ROUNDED, _LEVEL_ERROR = 2**16, 1e-4  # values in a matrix; what float32 adds to a level
_END = 2**63 - 1  # of any axis
Shape = Sequence[int | str]
"""A name stands for a size that may vary."""


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. Arithmetic on it adds operators, with numpy's broadcasting."""

    graph: Graph
    name: str
    dtype: np.dtype[Any]

    def __add__(self, other: Operand) -> Value:
        return self.graph.op("Add", self, other)

    def __sub__(self, other: Operand) -> Value:
        return self.graph.op("Sub", self, other)

    def __mul__(self, other: Operand) -> Value:
        return self.graph.op("Mul", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return self.graph.op("Div", self, other)

    def __floordiv__(self, other: Operand) -> Value:
        return self.graph.op("Floor", self / other)

    def __mod__(self, other: Operand) -> Value:
        return self - self // other * other

    def __matmul__(self, other: Operand) -> Value:
        return self.graph.op("MatMul", self, other)

    def cast(self, dtype: DTypeLike) -> Value:
        if np.dtype(dtype) == self.dtype:
            return self
        return self.graph.op("Cast", self, to=_TYPES[np.dtype(dtype).name], dtype=dtype)

    def reshape(self, *sizes: int) -> Value:
        """A size of 0 keeps that of the same axis."""
        return self.graph.op("Reshape", self, self.graph.integers(sizes))

    def transpose(self, *order: int) -> Value:
        return self.graph.op("Transpose", self, perm=order)

    def expand_dims(self, *axes: int) -> Value:
        return self.graph.op("Unsqueeze", self, self.graph.integers(axes))

    def slice(self, axis: int, start: int, stop: int = _END, step: int = 1) -> Value:
        bounds = (self.graph.integers([each]) for each in (start, stop, axis, step))
        return self.graph.op("Slice", self, *bounds)

    def flip(self, axis: int) -> Value:
        return self.slice(axis, -1, -_END, -1)

    def sizes(self, start: int, stop: int = _END) -> Value:
        """Part of its shape, as that is when the graph runs."""
        return self.graph.op("Shape", self, start=start, end=stop, dtype=np.int64)

    def take(self, positions: Operand, axis: int = 0) -> Value:
        if not isinstance(positions, Value):
            positions = self.graph.integers(positions)
        return self.graph.op("Gather", self, positions, axis=axis)


Operand = Value | ArrayLike


class Graph:
    def __init__(self, name: str, metadata: Mapping[str, str] | None = None) -> None:
        self._model = ModelProto(ir_version=_IR_VERSION, producer_name="Tabtrain")
        self._model.opset_import.add(domain="", version=_OPSET)
        for key, value in (metadata or {}).items():
            self._model.metadata_props.add(key=key, value=value)
        self._graph = self._model.graph
        self._graph.name = name
        self._names: set[str] = set()

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> Value:
        """Declare all inputs first. The dtype of strings is object."""
        self._names.add(name)
        _describe(self._graph.input.add(name=name), np.dtype(dtype), shape)
        return Value(self, name, np.dtype(dtype))

    def output(self, name: str, value: Value, shape: Shape) -> None:
        self._graph.node.add(op_type="Identity", input=[value.name], output=[name])
        _describe(self._graph.output.add(name=name), value.dtype, shape)

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Value:
        array, name = np.asarray(values, dtype), self._new_name("constant")
        tensor = self._graph.initializer.add(
            name=name, dims=array.shape, data_type=_TYPES[array.dtype.name]
        )
        if array.dtype == object:
            tensor.string_data.extend(text.encode() for text in array.ravel())
        else:
            tensor.raw_data = array.astype(array.dtype.newbyteorder("<")).tobytes()
        return Value(self, name, array.dtype)

    def integers(self, values: ArrayLike) -> Value:
        """Axes, shapes and positions."""
        return self.constant(values, np.int64)

    def op(
        self, operator: str, *operands: Operand, dtype: DTypeLike | None = None, **attributes: Any
    ) -> Value:
        """Plain operands become constants of the first Value's type. So is the result of that
        type, unless `dtype` says otherwise."""
        like = next(each.dtype for each in operands if isinstance(each, Value))
        values = [e if isinstance(e, Value) else self.constant(e, like) for e in operands]
        name = self._new_name(operator)
        node = self._graph.node.add(op_type=operator, input=[e.name for e in values], output=[name])
        if operator in _ML_OPERATORS:
            node.domain = _ML_DOMAIN
            if len(self._model.opset_import) == 1:
                self._model.opset_import.add(domain=_ML_DOMAIN, version=_ML_OPSET)
        for key, value in attributes.items():
            _set_attribute(node.attribute.add(name=key), value)
        return Value(self, name, like if dtype is None else np.dtype(dtype))

    def scan(
        self,
        step: Callable[..., Sequence[Value]],
        states: Sequence[Value],
        sequences: Sequence[Value],
    ) -> list[Value]:
        """A loop along the sequences' first axis, which gives the last states and all outputs.

        `step` takes the states and an item of each sequence, and gives new states and an output.
        """
        outer, operands = self._graph, [*states, *sequences]
        body = self._graph = GraphProto(name=self._new_name("step"))
        given = [Value(self, self._new_name("item"), each.dtype) for each in operands]
        made = [self.op("Identity", each) for each in step(*given)]
        for listed, values in ((body.input, given), (body.output, made)):
            for value in values:
                _describe(listed.add(name=value.name), value.dtype, ())
        self._graph = outer
        results = [Value(self, self._new_name("Scan"), each.dtype) for each in made]
        inputs, outputs = ([each.name for each in group] for group in (operands, results))
        node = outer.node.add(op_type="Scan", input=inputs, output=outputs)
        node.attribute.add(name="body", type=AttributeProto.GRAPH, g=body)
        _set_attribute(node.attribute.add(name="num_scan_inputs"), len(sequences))
        return results

    def where(self, condition: Value, chosen: Operand, otherwise: Value) -> Value:
        if not isinstance(chosen, Value):
            chosen = self.constant(chosen, otherwise.dtype)
        return self.op("Where", condition, chosen, otherwise, dtype=otherwise.dtype)

    def activation(self, name: str, z: Value) -> Value:
        """One of core's, over the last axis."""
        return _ACTIVATIONS[name](self.op, z)

    @property
    def proto(self) -> GraphProto:
        return self._graph

    def to_bytes(self) -> bytes:
        data: bytes = self._model.SerializeToString()
        return data

    def _new_name(self, kind: str) -> str:
        name = f"{kind}_{len(self._names)}"
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name


def array_of(constant: TensorProto) -> NDArray[Any]:
    """The numbers that `Graph.constant` stored."""
    dtype = next(name for name, code in _TYPES.items() if code == constant.data_type)
    values = np.frombuffer(constant.raw_data, np.dtype(dtype).newbyteorder("<"))
    return values.reshape(tuple(constant.dims))


class RoundedGraph(Graph):
    """Stores in 8 bits each large matrix that is whole numbers times a scale for each column."""

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Value:
        array = np.asarray(values, dtype)
        if array.dtype == np.float32 and array.ndim == 2 and array.size >= _LEAST_ROUNDED:
            scales = np.abs(array).max(axis=0).clip(np.finfo(np.float32).tiny * 127) / 127
            levels = np.rint(exact := array / scales)
            if np.abs(levels - exact).max() < _LEVEL_ERROR:
                return self.op("Mul", super().constant(levels, np.int8).cast(np.float32), scales)
        return super().constant(array)


def _describe(info: Any, dtype: np.dtype[Any], shape: Shape) -> None:
    tensor = info.type.tensor_type
    tensor.elem_type = _TYPES[dtype.name]
    for size in shape:
        tensor.shape.dim.add(**{"dim_param" if isinstance(size, str) else "dim_value": size})


def _set_attribute(attribute: Any, value: Any) -> None:
    if isinstance(value, str):
        attribute.type, attribute.s = AttributeProto.STRING, value.encode()
    elif isinstance(value, float):
        attribute.type, attribute.f = AttributeProto.FLOAT, value
    elif isinstance(value, int):
        attribute.type, attribute.i = AttributeProto.INT, value
    elif isinstance(value[0], str):
        attribute.type = AttributeProto.STRINGS
        attribute.strings.extend(text.encode() for text in value)
    elif isinstance(value[0], float):
        attribute.type = AttributeProto.FLOATS
        attribute.floats.extend(value)
    else:
        attribute.type = AttributeProto.INTS
        attribute.ints.extend(value)


# Runtimes have Elu, LeakyRelu and Softplus only for float32, so these are written out.
_ACTIVATIONS: dict[str, Callable[[Callable[..., Value], Value], Value]] = {
    "linear": lambda op, z: z,
    "relu": lambda op, z: op("Relu", z),
    "sigmoid": lambda op, z: op("Sigmoid", z),
    "tanh": lambda op, z: op("Tanh", z),
    "softmax": lambda op, z: op("Softmax", z, axis=-1),
    "leaky_relu": lambda op, z: op("Max", z, z * LEAK),
    "elu": lambda op, z: op("Max", z, op("Exp", op("Min", z, 0)) - 1),
    "softplus": lambda op, z: op("Relu", z) + op("Log", op("Exp", op("Abs", z) * -1) + 1),
    "silu": lambda op, z: z * op("Sigmoid", z),
    # Only networks have these, and they are float32.
    "gelu": lambda op, z: z * (op("Erf", z * 0.5**0.5) + 1) * 0.5,
    "selu": lambda op, z: op("Selu", z, alpha=SELU_ALPHA, gamma=SELU_SCALE),
    "relu6": lambda op, z: op("Clip", z, 0, 6),
    "hard_sigmoid": lambda op, z: op("HardSigmoid", z, alpha=1 / 6, beta=0.5),
    "tfjs_hard_sigmoid": lambda op, z: op("HardSigmoid", z, alpha=0.2, beta=0.5),
    "hard_silu": lambda op, z: op("HardSwish", z),
    "softsign": lambda op, z: op("Softsign", z),
    "exponential": lambda op, z: op("Exp", z),
    "mish": lambda op, z: z * op("Tanh", op("Softplus", z)),
    "log_softmax": lambda op, z: op("LogSoftmax", z, axis=-1),
}
