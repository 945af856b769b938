"""What every layer is: `build` makes its weights once, and `call` computes with them."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from tabtrain.core.arrays import Array, require_count, to_floats
from tabtrain.core.keras_differences import FUNCTIONAL_API, refuse_options
from tabtrain.core.layers.initializers import Initializer, starting_values
from tabtrain.core.layers.memory import require_weights
from tabtrain.core.randomness import Random
from tabtrain.core.tape import context_value
from tabtrain.core.tensor import Tensor, Variable, as_tensor
from tabtrain.errors import TabtrainError

# The first size, the number of rows, is None.
Shape = tuple[Any, ...]


class LayerOptions(TypedDict, total=False):
    name: str | None
    trainable: bool
    input_shape: Sequence[int | None]  # of one row
    input_dim: int


@dataclass
class BuildContext:
    """Where the weights that are being made get their values and type."""

    random: Random
    dtype: np.dtype[Any]
    weights: int = 0  # made so far


# Both reach the layers inside a user's own layer without its having to pass them on.
build_context: ContextVar[BuildContext | None] = ContextVar("building", default=None)
training_random: ContextVar[Random | None] = ContextVar("training", default=None)


def shape_text(shape: Sequence[object]) -> str:
    sizes = ["..." if size is ... else "any" if size is None else str(size) for size in shape[1:]]
    return f"({', '.join(['rows', *sizes])})"


class Layer:
    """Subclass it as in Keras. Variables and layers held in attributes train with it.

    >>> import tabtrain as tt
    >>> class Scale(tt.Layer):
    ...     def build(self, input_shape):
    ...         self.factor = self.add_weight(shape=input_shape[-1:], initializer="ones")
    ...
    ...     def call(self, inputs):
    ...         return inputs * self.factor
    >>> Scale()([[1, 2]])
    tensor([[1., 2.]])
    """

    built = False
    name = ""
    # The sizes that inputs must have: a number, a word for any size, or ... for any axes.
    input_spec: Shape | None = None
    declared_shape: Shape | None = None  # from input_shape=
    _trainable = True
    _call_takes_training = False
    _arguments: dict[str, Any]
    _own_weights: list[Variable]

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        # Done here so that a subclass may leave out super().__init__().
        layer = super().__new__(cls)
        names = list(inspect.signature(cls.__init__).parameters)[1:] if arguments else []
        layer._arguments = dict(zip(names, arguments, strict=False)) | options
        layer._own_weights = []
        layer.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()
        return layer

    def __init__(self, **options: Unpack[LayerOptions]) -> None:
        refuse_options(type(self).__name__, options.keys() - LayerOptions.__annotations__.keys())
        self.name = options.get("name") or self.name
        self._trainable = options.get("trainable", True)
        if "input_dim" in options:
            self.declared_shape = declared_shape([options["input_dim"]])
        if "input_shape" in options:
            self.declared_shape = declared_shape(options["input_shape"])

    def __init_subclass__(cls) -> None:
        cls._call_takes_training = "training" in inspect.signature(cls.call).parameters
        if "build" in vars(cls):
            cls.build = _marking_built(cls.build)  # type: ignore[method-assign, assignment]

    def build(self, input_shape: Shape) -> None:
        """Make the weights, with add_weight. It runs once, on the first inputs."""

    def call(self, *arguments: Any, **options: Any) -> Tensor:
        """Compute the outputs. Define it as call(inputs), or as call(inputs, training)."""
        raise TabtrainError(f"{type(self).__name__} needs a method call(self, inputs).")

    def add_weight(
        self,
        shape: Sequence[int] = (),
        initializer: str | Initializer = "glorot_uniform",
        trainable: bool = True,
        name: str = "",
    ) -> Variable:
        """A new variable of this layer. One that is not trainable is state, which it may assign."""
        context = build_context.get() or BuildContext(Random(), np.dtype(np.float32))
        sizes = tuple(require_count(n, f"each size of a weight of {self.label}") for n in shape)
        count = context.weights + math.prod(sizes)
        require_weights(count, context.dtype.itemsize, self.label)
        context.weights = count
        values = starting_values(initializer, sizes, context.random, context.dtype)
        self._own_weights.append(Variable(values, trainable, name))
        return self._own_weights[-1]

    def __call__(self, inputs: object, training: bool | None = None) -> Tensor:
        """The outputs. Inside another layer, it is training if that one is."""
        if isinstance(inputs, Input):
            raise TabtrainError(FUNCTIONAL_API)
        batch = self._checked_inputs(inputs)
        random = training_random.get()
        if training is not None:
            random = (random or self.random) if training else None
        with np.errstate(over="ignore"):
            outputs = self.apply(batch, random)
        if not isinstance(outputs, Tensor):
            raise TabtrainError(
                f"Expected {self.label} to give a tensor, but got {type(outputs).__name__}. Use "
                "tensor operations, or wrap numpy's result and its derivative in tabtrain.record."
            )
        return outputs

    def _checked_inputs(self, inputs: object) -> Tensor:
        """Inputs as a tensor of a shape that this layer has been built for."""
        batch = as_tensor(inputs, self._own_weights[0].dtype if self._own_weights else np.float32)
        self.require_shape(batch.shape)
        if not self.built:
            context = build_context.get() or BuildContext(Random(), batch.dtype)
            with context_value(build_context, context):
                self.build((None, *batch.shape[1:]))
            self._mark_built()
        return batch

    def _mark_built(self) -> None:
        self.built = True
        if not self._trainable:
            self.trainable = False

    def require_shape(self, shape: Shape) -> None:
        if self.input_spec is not None and not matches_spec(shape, self.input_spec):
            raise TabtrainError(
                f"{self.label} expects inputs of shape {shape_text(self.input_spec)}, but got "
                f"{shape_text(shape)}."
            )

    def apply(self, inputs: Tensor, random: Random | None) -> Tensor:
        """`call`, on inputs known to fit. There is a random stream only while training."""
        if random is not training_random.get():
            token = training_random.set(random)
            try:
                return self.apply(inputs, random)
            finally:
                training_random.reset(token)
        if self._call_takes_training:
            return self.call(inputs, training=random is not None)
        return self.call(inputs)

    @property
    def random(self) -> Random:
        """Random numbers that follow from the model's seed, for use in `build` and `call`."""
        context = build_context.get()
        return training_random.get() or (context.random if context else Random())

    def scratch_size(self) -> int:
        """How many temporary values it holds for each row, besides its outputs."""
        return sum(layer.scratch_size() for layer in self._attributes_of(Layer))

    def _attributes_of(self, kind: type[Any]) -> Iterable[Any]:
        """The attributes of a kind, including those in lists, tuples and dicts."""
        pending = [value for name, value in vars(self).items() if name != "_arguments"]
        for value in pending:
            if isinstance(value, kind):
                yield value
            elif type(value) in (list, tuple, dict):
                pending += value.values() if isinstance(value, dict) else value

    def with_inner_layers(self) -> list[Layer]:
        """This layer, then every layer inside it."""
        found: dict[Layer, None] = {}

        def visit(layer: Layer) -> None:
            if layer not in found:
                found[layer] = None
                for inner in layer._attributes_of(Layer):
                    visit(inner)

        visit(self)
        return list(found)

    @property
    def variables(self) -> list[Variable]:
        """Its weights and state, and those of the layers inside it, in a fixed order."""
        layers = self.with_inner_layers()
        held = (
            each
            for layer in layers
            for each in (*layer._own_weights, *layer._attributes_of(Variable))
        )
        return list(dict.fromkeys(held))

    @property
    def trainable_variables(self) -> list[Variable]:
        return [each for each in self.variables if each.trainable]

    @property
    def non_trainable_variables(self) -> list[Variable]:
        return [each for each in self.variables if not each.trainable]

    weights = variables
    trainable_weights = trainable_variables
    non_trainable_weights = non_trainable_variables

    @property
    def trainable(self) -> bool:
        """Set it to False to freeze the layer and all that is inside it."""
        return self._trainable

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        for layer in self.with_inner_layers():
            layer._trainable = bool(trainable)
        for variable in self.variables:
            variable.trainable = trainable and not variable.is_state

    def _require_built(self) -> None:
        if not self.built:
            raise TabtrainError(
                f"{type(self).__name__} has no weights yet. Start the model with "
                "tabtrain.Input(shape), or give it data."
            )

    def get_weights(self) -> list[Array]:
        """Copies of the variables, such as each Dense layer's kernel and then its bias."""
        self._require_built()
        return [variable.numpy() for variable in self.variables]

    def set_weights(self, weights: Sequence[object]) -> None:
        self._require_built()
        variables = self.variables
        arrays = [to_floats(each, np.float64, "the weights") for each in weights]
        expected, actual = ([each.shape for each in group] for group in (variables, arrays))
        if expected != actual:
            raise TabtrainError(
                f"Expected weights of shapes {expected}, but got {actual}. "
                "Pass them in the order of get_weights."
            )
        for variable, values in zip(variables, arrays, strict=True):
            variable.assign(values)

    def count_params(self) -> int:
        self._require_built()
        return sum(variable.data.size for variable in self.variables)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again when a saved model is loaded."""
        shared = LayerOptions.__annotations__
        own = inspect.signature(type(self).__init__).parameters
        return {
            key: value for key, value in self._arguments.items() if key in own or key not in shared
        }

    @property
    def label(self) -> str:
        """How errors refer to it."""
        return f'{type(self).__name__} "{self.name}"'

    def __repr__(self) -> str:
        parameters = inspect.signature(type(self).__init__).parameters
        shown = []
        for key, value in self._arguments.items():
            is_required = key in parameters and parameters[key].default is inspect.Parameter.empty
            value = getattr(value, "name", value) if callable(value) else value
            text = f'"{value}"' if isinstance(value, str) else repr(value)
            if value is not None and key not in LayerOptions.__annotations__:
                shown.append(text if is_required else f"{key}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _marking_built(build: Callable[[Any, Shape], None]) -> Callable[[Any, Shape], None]:
    """So that a layer whose `build` was called by hand is not built a second time."""

    @wraps(build)
    def marked(layer: Layer, input_shape: Shape) -> None:
        build(layer, input_shape)
        layer._mark_built()

    return marked


def matches_spec(shape: Shape, spec: Shape) -> bool:
    if ... in spec:
        return len(shape) >= len(spec) - 1 and spec[-1] in (shape[-1], "features")
    pairs = zip(shape[1:], spec[1:], strict=False)
    return len(shape) == len(spec) and all(a == b for a, b in pairs if isinstance(b, int))


def declared_shape(sizes: int | Sequence[int | None]) -> Shape:
    """The shape of a batch, from the sizes of one row. None stands for any size."""
    sizes = [sizes] if isinstance(sizes, int | np.integer) else sizes
    return None, *(None if size is None else require_count(size, "an input size") for size in sizes)


class Input(Layer):
    """Goes first in a Sequential, to state the shape of one row. None stands for any size."""

    def __init__(self, shape: int | Sequence[int | None], **options: Unpack[LayerOptions]) -> None:
        super().__init__(**options)
        self.declared_shape = declared_shape(shape)
