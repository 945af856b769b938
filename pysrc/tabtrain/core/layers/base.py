"""What every layer is: `build` makes its weights once, and `call` computes with them."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array, require_count, to_floats, traced
from tabtrain.core.examples import to_text
from tabtrain.core.keras_differences import refuse_options
from tabtrain.core.layers.initializers import Initializer, starting_values
from tabtrain.core.masks import is_unmasked, mask_arrays, mask_of, with_mask
from tabtrain.core.memory import require_weights
from tabtrain.core.nests import flatten, map_nest, pack_like
from tabtrain.core.randomness import Random
from tabtrain.core.shapes import Shape as Shape
from tabtrain.core.shapes import declared_shape, matches_spec, shapes_of
from tabtrain.core.shapes import shape_text as shape_text
from tabtrain.core.symbolic import (
    TEXT,
    Node,
    SymbolicTensor,
    holds_symbolic,
    infer_outputs,
    symbolic_for,
    symbolic_in,
)
from tabtrain.core.tape import context_value
from tabtrain.core.tensor import Tensor, Variable, as_tensor
from tabtrain.errors import TabtrainError

Regularizer = Callable[[Tensor], Tensor]
_TENSORS, _NESTS = (Tensor, SymbolicTensor), (list, tuple, dict)
_SCALARS = {bool, int, float, str, type(None)}
_FLOAT32 = np.dtype(np.float32)
# Attributes whose layers and variables are no part of the layer.
_NOT_HELD = {"_arguments", "_own_weights", "_regularized", "_added_losses", "_parameters"}


if TYPE_CHECKING:
    replaceable = property
else:

    class replaceable:
        """A property that gives way to an attribute, as to a user's `self.output = Dense(1)`."""

        def __init__(self, getter: Callable[[Any], Any]) -> None:
            self._getter, self.__doc__ = getter, getter.__doc__

        def __get__(self, layer: Any, owner: type) -> Any:
            return self if layer is None else self._getter(layer)


class LayerOptions(TypedDict, total=False):
    name: str | None
    trainable: bool
    dtype: DTypeLike | None
    activity_regularizer: Any
    input_shape: Sequence[int | None]  # of one row
    input_dim: int


@dataclass
class BuildContext:
    """Where the weights that are being made get their values and type."""

    random: Random
    dtype: np.dtype[Any]
    weights: int = 0  # made so far


# These reach the layers inside a user's own layer without its having to pass them on.
build_context: ContextVar[BuildContext | None] = ContextVar("building", default=None)
training_random: ContextVar[Random | None] = ContextVar("training", default=None)
added_losses: ContextVar[list[Tensor] | None] = ContextVar("added losses", default=None)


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
    dtype: np.dtype[Any] = _FLOAT32
    # The sizes that inputs must have: a number, a word for any size, or ... for any axes.
    input_spec: Shape | None = None
    declared_shape: Shape | None = None  # from input_shape=
    supports_masking = False  # whether its outputs keep the mask of its inputs
    takes_list = False
    takes_text = False
    activity_regularizer: Regularizer | None = None
    first_node: Node | None = None
    first_shapes: Sequence[Shape] = ()  # of its outputs, when it was built on values
    _trainable = True
    _wanted_dtype: DTypeLike | None = None
    _regularized: Sequence[tuple[Variable, Regularizer]] = ()
    _added_losses: Sequence[Tensor] = ()
    _call_parameters: ClassVar[tuple[str, ...]] = ("inputs",)
    _call_takes_training: ClassVar[bool] = False
    _call_takes_anything: ClassVar[bool] = False
    _build_parameters: ClassVar[tuple[str, ...]] = ("input_shape",)
    _is_plain = True  # on a tensor without a mask, there is nothing to do but `call`
    _arguments: dict[str, Any]
    _own_weights: list[Variable]

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        # Done here so that a subclass may leave out super().__init__().
        layer = super().__new__(cls)
        names = list(inspect.signature(cls.__init__).parameters)[1:] if arguments else []
        layer._arguments = dict(zip(names, arguments, strict=False)) | options
        layer._own_weights = []
        layer.name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", cls.__name__).lower()
        return layer

    def __init__(self, **options: Unpack[LayerOptions]) -> None:
        refuse_options(type(self).__name__, options.keys() - LayerOptions.__annotations__.keys())
        self.name = options.get("name") or self.name
        self._trainable = options.get("trainable", True)
        self._wanted_dtype = options.get("dtype")
        if (penalty := find_regularizer(options.get("activity_regularizer"))) is not None:
            self.activity_regularizer, self._is_plain = penalty, False
        if "input_dim" in options:
            self.declared_shape = declared_shape([options["input_dim"]])
        if "input_shape" in options:
            self.declared_shape = declared_shape(options["input_shape"])

    def __init_subclass__(cls) -> None:
        cls._call_parameters, cls._call_takes_anything = _parameters_of(cls.call)
        cls._call_takes_training = "training" in cls._call_parameters
        cls._build_parameters, _ = _parameters_of(cls.build)
        cls._is_plain = cls.compute_mask is Layer.compute_mask
        if "build" in vars(cls):
            cls.build = _marking_built(cls.build)  # type: ignore[method-assign]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"first_node": None, "_added_losses": ()}

    def build(self, *input_shape: Any, **shapes: Any) -> None:
        """Make the weights, with add_weight. It runs once, on the first inputs."""

    def call(self, *arguments: Any, **options: Any) -> Any:
        """Compute the outputs. It may also take `training`, `mask` and arguments of its own."""
        raise TabtrainError(f"{type(self).__name__} needs a method call(self, inputs).")

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """The mask of the outputs, or a list with one for each."""
        return mask if self.supports_masking else None

    def add_weight(
        self,
        shape: Sequence[int] | None = (),
        initializer: str | Initializer | None = None,
        dtype: DTypeLike | None = None,
        trainable: bool = True,
        *,
        regularizer: Any = None,
        name: str | None = "",
        **unknown: object,
    ) -> Variable:
        """A new variable of this layer. One that is not trainable is state, which it may assign."""
        refuse_options("add_weight", [key for key, each in unknown.items() if each is not None])
        if isinstance(dtype, bool) or isinstance(shape, str):
            raise TabtrainError(
                "Expected add_weight(shape, initializer, dtype, trainable). Pass trainable= and "
                "name= by keyword."
            )
        context = build_context.get() or BuildContext(Random(), self.dtype)
        self._require_dtype(dtype, context)
        if None in (shape := () if shape is None else shape):
            raise TabtrainError(
                f"{self.label} needs to know a size that its inputs leave open. Give it in the "
                "Input, or pool over it first."
            )
        sizes = tuple(require_count(n, f"each size of a weight of {self.label}") for n in shape)
        count = context.weights + math.prod(sizes)
        require_weights(math.prod(sizes), count, context.dtype.itemsize, self.label)
        context.weights = count
        initializer = "glorot_uniform" if initializer is None else initializer
        values = starting_values(initializer, sizes, context.random, context.dtype)
        variable = Variable(values, trainable, name or "")
        self._own_weights.append(variable)
        if (penalty := find_regularizer(regularizer)) is not None:
            self._regularized = [*self._regularized, (variable, penalty)]
        return variable

    def _require_dtype(self, dtype: DTypeLike | None, context: BuildContext) -> None:
        if dtype is not None and str(getattr(dtype, "__name__", dtype)) != context.dtype.name:
            raise TabtrainError(
                f"{self.label} asks for the dtype {dtype}, in a model of {context.dtype}. A model "
                "is all float32 or all float64: pass dtype= to its Sequential or its Input."
            )

    def add_loss(self, loss: Tensor) -> None:
        """Within `call`, add the sum of a tensor to the loss of this batch."""
        losses = added_losses.get()
        if losses is None:
            raise TabtrainError("Expected add_loss to be used inside the `call` of a layer.")
        losses += [self._as_tensor(each).sum() for each in flatten(loss)]

    def regularized_weights(self) -> list[tuple[Variable, Regularizer]]:
        return [pair for layer in self.with_inner_layers() for pair in layer._regularized]

    @replaceable
    def losses(self) -> list[Tensor]:
        """What add_loss was given when this layer was last called, then its weights' penalties."""
        return [*self._added_losses, *penalties(self.regularized_weights())]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """The outputs. Inside another layer, it is training if that one is."""
        inputs = arguments[0] if arguments else None
        if len(arguments) != 1 or (keywords and keywords.keys() - {"training"}):
            inputs, keywords = self._bound(arguments, keywords)
        inputs = self._checked_inputs(inputs)
        if not isinstance(inputs, Tensor) or (keywords and keywords.keys() - {"training"}):
            keywords = map_nest(self._tensor_if_array, keywords) if keywords else {}
            if isinstance(inputs, SymbolicTensor) or symbolic_in((inputs, keywords)):
                return self._connect(inputs, keywords)
        if self.built:
            return self._checked_outputs(inputs, keywords)
        with context_value(build_context, self._context_for(inputs)):
            outputs = self._checked_outputs(inputs, keywords)
        self.first_shapes = [shapes_of(each) for each in flatten(outputs)]
        return outputs

    def _bound(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, Any]:
        """The first argument of `call`, and the others by name."""
        names = self._call_parameters or ("inputs",)
        given = dict(zip(names, arguments, strict=False))
        known = keywords if self._call_takes_anything else (*names, "training", "mask")
        is_wrong = len(arguments) > len(names) or any(
            k in given or k not in known for k in keywords
        )
        if is_wrong or names[0] not in (given := given | keywords):
            raise TabtrainError(
                f"{self.label} takes ({', '.join(names)}), but got {len(arguments)} arguments and "
                f"the keywords {list(keywords)}. Give several inputs as a list, and training= by "
                "keyword."
            )
        return given.pop(names[0]), given

    def _checked_inputs(self, inputs: Any) -> Any:
        """A tensor, or a list or dict of them. Nested lists of numbers are one tensor."""
        if not isinstance(inputs, _NESTS):
            return self._as_tensor(inputs)
        is_one = self.input_spec is not None or self.takes_text
        parts = inputs if isinstance(inputs, list | tuple) else ()
        kinds = SymbolicTensor if is_one else (SymbolicTensor, Tensor, np.ndarray)
        if isinstance(inputs, dict):
            inputs = {key: self._checked_inputs(each) for key, each in inputs.items()}
        elif parts and (self.takes_list or any(isinstance(each, kinds) for each in flatten(parts))):
            inputs = [None if each is None else self._as_tensor(each) for each in parts]
        else:
            return self._as_tensor(inputs)
        if is_one:
            raise TabtrainError(
                f"{self.label} expects one tensor, but got {len(inputs)}. Join them with "
                "Concatenate or Add."
            )
        return inputs

    def _as_tensor(self, values: Any) -> Any:
        if isinstance(values, _TENSORS):
            return values
        if values.__class__ in (list, tuple) and holds_symbolic(values):
            return [self._as_tensor(each) for each in values]
        if self.takes_text:
            return Tensor(to_text(values))
        return as_tensor(values, self._own_weights[0].dtype if self._own_weights else self.dtype)

    def _tensor_if_array(self, value: Any) -> Any:
        is_array = isinstance(value, np.ndarray) or traced(value) is not None
        is_numbers = is_array and value.dtype.kind in "fiu"
        return as_tensor(value, self.dtype) if is_numbers else value

    def _context_for(self, inputs: Any) -> BuildContext:
        types = (getattr(each, "dtype", TEXT) for each in flatten(inputs))
        dtype = next((each for each in types if each.kind == "f"), _FLOAT32)
        return build_context.get() or BuildContext(Random(), dtype)

    def _prepare(self, inputs: Any, keywords: dict[str, Any]) -> None:
        """Check the inputs' shape, and build for it if this is the first."""
        if isinstance(inputs, _TENSORS):
            # A subclass's own checks come when open sizes have been given stand-ins.
            shape = inputs.shape
            (Layer if None in shape[1:] else type(self)).require_shape(self, shape)
        if self.built:
            return
        context = build_context.get()
        assert context is not None
        self._require_dtype(self._wanted_dtype, context)
        self.dtype = context.dtype
        if len(self._build_parameters) > 1:
            given = keywords | {self._call_parameters[0]: inputs}
            names = {name: name.removesuffix("_shape") for name in self._build_parameters}
            shapes = {name: shapes_of(given.get(key)) for name, key in names.items()}
            shapes[self._build_parameters[0]] = shapes_of(inputs)
            self.build(**shapes)
        else:
            self.build(shapes_of(inputs))
        self._mark_built()

    def _checked_outputs(self, inputs: Any, keywords: dict[str, Any]) -> Any:
        self._prepare(inputs, keywords)
        token = None
        if added_losses.get() is None:  # it is the outermost
            self._added_losses = list[Tensor]()
            token = added_losses.set(self._added_losses)
        try:
            with np.errstate(over="ignore"):
                random = training_random.get()
                outputs = (
                    self.apply_with(inputs, keywords) if keywords else self.apply(inputs, random)
                )
        finally:
            if token:
                added_losses.reset(token)
        for each in () if isinstance(outputs, Tensor) else flatten(outputs):
            if not isinstance(each, Tensor):
                raise TabtrainError(
                    f"Expected {self.label} to give a tensor, but got {type(each).__name__}. Use "
                    "tensor operations, or wrap numpy's result and its derivative in "
                    "tabtrain.record."
                )
        return outputs

    def _connect(self, inputs: Any, keywords: dict[str, Any]) -> Any:
        """Make a node of a graph."""
        with context_value(build_context, self._context_for(inputs)):
            self._prepare(inputs, keywords)
            outputs = self.infer_outputs(inputs, keywords)
        return Node(self, (inputs,), keywords, outputs).outputs

    def infer_outputs(self, inputs: Any, keywords: dict[str, Any]) -> Any:
        """Symbolic outputs that belong to no node yet, for a layer that is built."""
        with context_value(added_losses, []), context_value(training_random, None):
            try:
                others = {key: each for key, each in keywords.items() if key != "training"}
                return infer_outputs(self, self.label, (inputs,), others)
            except TypeError:
                if self.takes_text or all(each.dtype != TEXT for each in symbolic_in(inputs)):
                    raise
        raise TabtrainError(f"{self.label} expects numbers, but got text. Use TextVectorization.")

    def compute_output_shape(self, input_shape: Any) -> Any:
        inputs = symbolic_for(input_shape, self.dtype)
        with context_value(build_context, self._context_for(inputs)):
            self._prepare(inputs, {})
            return shapes_of(self.infer_outputs(inputs, {}))

    def _mark_built(self) -> None:
        self.built = True
        if not self._trainable:
            self.trainable = False

    def unbuild(self) -> None:
        self.built, self._own_weights, self._regularized = False, [], ()

    def require_shape(self, shape: Shape) -> None:
        if self.input_spec is not None and not matches_spec(shape, self.input_spec):
            raise TabtrainError(
                f"{self.label} expects inputs of shape {shape_text(self.input_spec)}, but got "
                f"{shape_text(shape)}."
            )

    def apply(self, inputs: Any, random: Random | None) -> Any:
        """`call`, on inputs known to fit. There is a random stream only while training."""
        if random is not training_random.get():
            token = training_random.set(random)
            try:
                return self.apply(inputs, random)
            finally:
                training_random.reset(token)
        if not (self._is_plain and (inputs.__class__ is Tensor or is_unmasked(inputs))):
            return self.apply_with(inputs, {})
        if self._call_takes_training:
            return self.call(inputs, training=random is not None)
        return self.call(inputs)

    def apply_with(self, inputs: Any, keywords: dict[str, Any]) -> Any:
        """`apply` in full: with several inputs, further arguments and masks."""
        keywords, random = dict(keywords), training_random.get()
        training = keywords.pop("training", None)
        if training is not None and bool(training) != (random is not None):
            with context_value(training_random, self.random if training else None):
                return self.apply_with(inputs, keywords)
        if not keywords and inputs.__class__ is Tensor and self._is_plain:
            return self.apply(inputs, random)
        if self._call_takes_training:
            keywords["training"] = random is not None
        if (stated := keywords.pop("mask", None)) is not None:
            inputs = _masked(inputs, stated)
        mask = map_nest(mask_of, inputs)
        has_mask = any(each is not None for each in flatten(mask))
        keywords |= self.mask_arguments(mask if has_mask else None, keywords, mask_of)
        outputs = self.call(inputs, **keywords)
        if self.activity_regularizer and (losses := added_losses.get()) is not None:
            losses += [self.activity_regularizer(each) / len(each) for each in flatten(outputs)]
        made = self.compute_mask(inputs, mask if has_mask else None)
        return outputs if made is None else _masked(outputs, made)

    def mask_arguments(
        self, mask: Any, keywords: dict[str, Any], mask_of: Callable[[Any], Any]
    ) -> dict[str, Any]:
        """The masks that `call` names and was not given: `mask`, and X_mask for its argument X."""
        names = self._call_parameters
        masks = {f"{name}_mask": mask_of(each) for name, each in keywords.items()}
        masks |= {"mask": mask, f"{names[0] if names else ''}_mask": mask}
        return {
            name: each
            for name, each in masks.items()
            if each is not None and name in names and keywords.get(name) is None
        }

    @property
    def random(self) -> Random:
        """Random numbers that follow from the model's seed, for use in `build` and `call`."""
        context = build_context.get()
        return training_random.get() or (context.random if context else Random())

    def _node(self) -> Node:
        if self.first_node is None:
            raise TabtrainError(
                f"{self.label} is in no graph yet. Start its model with an Input, or give it data."
            )
        return self.first_node

    @replaceable
    def input(self) -> Any:
        """The symbolic tensor that it was first called on."""
        node = self._node()
        return node.arguments[0] if node.arguments else node.outputs

    @replaceable
    def output(self) -> Any:
        """The symbolic tensor that its first call gave."""
        return self._node().outputs

    @replaceable
    def input_shape(self) -> Any:
        return shapes_of(self.input)

    @replaceable
    def output_shape(self) -> Any:
        return shapes_of(self.output)

    def scratch_size(self) -> int:
        """How many temporary values it holds for each row, besides its outputs."""
        return sum(layer.scratch_size() for layer in self._attributes_of(Layer))

    def first_size(self) -> int:
        return sum(math.prod(shape[1:]) for shape in self.first_shapes)

    def node_count(self) -> int:
        """How many layers and operations one call of it runs."""
        return 1 + sum(layer.node_count() for layer in self._attributes_of(Layer))

    def _attributes_of(self, kind: type, lists_last: bool = False) -> Iterable[Any]:
        """The attributes of a kind, including those in lists, tuples and dicts."""
        own = vars(self)
        pending = [own[name] for name in _places_to_look(kind, (*own,), *map(type, own.values()))]
        for at, value in enumerate(pending, 1):
            if type(value) in _NESTS:
                inner = value.values() if type(value) is dict else value
                if not _SCALARS.issuperset(map(type, inner)):
                    place = len(pending) if lists_last else at
                    pending[place:place] = inner
            elif isinstance(value, kind):
                yield value

    def with_inner_layers(self, lists_last: bool = True) -> list[Layer]:
        """This layer, then every layer inside it."""
        found: dict[Layer, None] = {}

        def visit(layer: Layer) -> None:
            if layer not in found:
                found[layer] = None
                for inner in layer._attributes_of(Layer, lists_last):
                    visit(inner)

        visit(self)
        return list(found)

    def _own_variables(self) -> list[Variable]:
        return [*self._own_weights, *self._attributes_of(Variable, lists_last=True)]

    @property
    def variables(self) -> list[Variable]:
        """Its weights and state, and those of the layers inside it, in the model file's order."""
        layers = self.with_inner_layers()
        return list(dict.fromkeys(each for layer in layers for each in layer._own_variables()))

    @property
    def weights(self) -> list[Variable]:
        """The variables in Keras's order, in which a layer's state follows its other weights."""
        groups = (layer._own_variables() for layer in self.with_inner_layers(lists_last=False))
        ordered = (sorted(group, key=lambda each: each.is_state) for group in groups)
        return list(dict.fromkeys(each for group in ordered for each in group))

    @property
    def trainable_variables(self) -> list[Variable]:
        return [each for each in self.variables if each.trainable]

    @property
    def non_trainable_variables(self) -> list[Variable]:
        return [each for each in self.variables if not each.trainable]

    @property
    def trainable_weights(self) -> list[Variable]:
        return [each for each in self.weights if each.trainable]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [each for each in self.weights if not each.trainable]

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
        return [variable.numpy() for variable in self.weights]

    def set_weights(self, weights: Sequence[object]) -> None:
        self._require_built()
        variables = self.weights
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

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)

    @property
    def label(self) -> str:
        """How errors refer to it."""
        return f'{type(self).__name__} "{self.name}"'

    def __repr__(self) -> str:
        parameters = inspect.signature(type(self).__init__).parameters
        shown = []
        for key, value in self._arguments.items():
            is_required = key in parameters and parameters[key].default is inspect.Parameter.empty
            if callable(value) and not isinstance(value, Layer):
                value = getattr(value, "name", value)
            text = f'"{value}"' if isinstance(value, str) else repr(value)
            if value is not None and (is_required or key not in LayerOptions.__annotations__):
                shown.append(text if is_required else f"{key}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _parameters_of(method: Callable[..., Any]) -> tuple[tuple[str, ...], bool]:
    """The names after self, and whether it takes any keyword."""
    parameters = list(inspect.signature(method).parameters.values())[1:]
    names = (e.name for e in parameters if e.kind not in (e.VAR_POSITIONAL, e.VAR_KEYWORD))
    return tuple(names), any(each.kind is each.VAR_KEYWORD for each in parameters)


def _marking_built(build: Callable[..., None]) -> Callable[..., None]:
    """So that a layer whose `build` was called by hand is not built a second time."""

    @wraps(build)
    def marked(layer: Layer, *arguments: Any, **keywords: Any) -> None:
        build(layer, *arguments, **keywords)
        layer._mark_built()

    return marked


@lru_cache(maxsize=256)
def _places_to_look(kind: type[Any], names: tuple[str, ...], *types: type[Any]) -> list[str]:
    """The attributes that are of a kind, or may hold one. Most are settings, of plain types."""
    return [
        name
        for name, found in zip(names, types, strict=True)
        if name not in _NOT_HELD and (found in _NESTS or issubclass(found, kind))
    ]


def _masked(tensors: Any, masks: Any) -> Any:
    """One mask for several tensors is the first's."""
    masks = mask_arrays(tensors, masks)
    if isinstance(tensors, Tensor):
        return with_mask(tensors, masks[0] if isinstance(masks, list | tuple) else masks)
    flat = flatten(tensors)
    for at, mask in enumerate(flatten(masks)[: len(flat)]):
        flat[at] = flat[at] if mask is None else with_mask(flat[at], mask)
    return pack_like(tensors, flat)


def find_regularizer(identifier: Any) -> Regularizer | None:
    if identifier is None:
        return None
    from tabtrain.core import regularizers  # late, as few networks have any

    return regularizers.get(identifier)


def penalties(regularized: Iterable[tuple[Variable, Regularizer]]) -> list[Tensor]:
    """As in Keras, a frozen weight has none."""
    return [as_tensor(penalty(each)) for each, penalty in regularized if each.trainable]
