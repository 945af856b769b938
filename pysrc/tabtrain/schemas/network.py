"""The kind "network": a Model, with all that its training needs to go on unbroken."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from tabtrain.core import losses, optimizers, schedules
from tabtrain.core.arrays import Array
from tabtrain.core.configurable import serialize
from tabtrain.core.layers.base import Layer
from tabtrain.core.layers.inputs import InputLayer
from tabtrain.core.losses import LOSSES, CrossEntropyLoss, CustomLoss
from tabtrain.core.memory import loading
from tabtrain.core.model import Model
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.optimizers import OptimizerState
from tabtrain.core.schedules import CosineDecay
from tabtrain.core.sequential import Sequential
from tabtrain.core.symbolic import TEXT, SymbolicTensor
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError
from tabtrain.modelfile import envelope
from tabtrain.modelfile.keys import StoredAs
from tabtrain.modelfile.records import from_record, require, to_record
from tabtrain.schemas.layers import Objects, Restorer, StoredLayer, Storer, is_stock, settings_of

_OPTIMIZERS = {name: getattr(optimizers, name) for name in ("SGD", "RMSprop", "Adam", "AdamW")}
_SOME_SIZE = 12  # for one that is left open


@dataclass(frozen=True)
class CustomFunction:
    name: str
    config: Mapping[str, Any] | None = None  # of an object whose class has get_config


@dataclass(frozen=True)
class Described:
    """One of Tabtrain's losses, metrics or schedules."""

    class_name: str
    config: Mapping[str, Any]


@dataclass(frozen=True)
class StoredState:
    variable: int | None  # its place among the weights, or None for all trainable ones end to end
    steps: int
    moments: Annotated[tuple[Array, ...], StoredAs("averages")]


@dataclass(frozen=True)
class StoredTraining:
    optimizer: Literal["SGD", "RMSprop", "Adam", "AdamW"]
    learning_rate: float | CosineDecay | Described | CustomFunction
    settings: Mapping[str, float | bool | str | None]
    states: Annotated[tuple[StoredState, ...], StoredAs("progress")]
    # A name, a Described or a CustomFunction, or a list or {"by_output": {name: ...}} of them.
    loss: Any
    from_logits: bool | None = None  # of a loss given by name
    metrics: Any = ()
    weighted_metrics: Any = ()
    loss_weights: Any = None


@dataclass(frozen=True)
class StoredNetwork:
    layers: StoredLayer
    input_shape: tuple[int | None, ...]  # of a row of a Sequential
    weights: tuple[Array, ...]
    trainable_weights: tuple[bool, ...]
    trainable_layers: tuple[bool, ...]
    random: Array
    input_names: tuple[str, ...] = ()
    target_names: tuple[str, ...] = ()
    training: StoredTraining | None = None
    inputs: Any = None  # of a subclass of Model, whose layers are built by calling it
    seed: Any = None  # of a subclass, whose arguments may not hold it


ROOT = StoredNetwork
TAGS = {CosineDecay: "cosine-decay", CustomFunction: "function", Described: "described"}
UPGRADES: dict[int, Callable[[Any], None]] = {}


def _layers_of(model: Model) -> list[Layer]:
    return [each for each in model.with_inner_layers() if not isinstance(each, InputLayer)]


def store(model: Model, include_optimizer: bool = True) -> StoredNetwork:
    inputs, storer = model.latest_graph().inputs, Storer()
    weights = [each.numpy() for each in model.variables]
    if not all(np.isfinite(each).all() for each in weights):
        raise TabtrainError("The network's weights are not all finite. Train it again.")
    stored = StoredNetwork(
        storer.layer(model),
        inputs.shape[1:] if isinstance(model, Sequential) else (),
        tuple(weights),
        tuple(each.trainable for each in model.variables),
        tuple(each.trainable for each in _layers_of(model)),
        model.random.state,
        model.input_names,
        model.target_names,
        _store_training(model) if include_optimizer and hasattr(model, "optimizer") else None,
        None if model.graph else storer.value(inputs, model),
        None if is_stock(model) else model.seed,
    )
    _require_room(stored)
    _require_same_again(model, stored)
    return stored


def _require_room(stored: StoredNetwork) -> None:
    states = stored.training.states if stored.training else ()
    moments = [moment for each in states for moment in each.moments]
    size = sum(each.nbytes for each in (*stored.weights, *moments)) * 4 // 3  # as base64
    if size > envelope.MAX_BYTES:
        remedy = "Pass include_optimizer=False, or use" if moments else "Use"
        raise TabtrainError(
            f"This network would take {size / 2**20:,.0f} MB, and a model file holds at most "
            f"{envelope.MAX_BYTES // 2**20} MB. {remedy} pickle."
        )


def _require_same_again(model: Model, stored: StoredNetwork) -> None:
    """Find out now, and not when the model is gone, if something in it cannot be stored."""
    own = {type(each).__name__: type(each) for each in _layers_of(model) if not is_stock(each)}
    try:
        again = restore(stored, own)
        if own:
            row = map_nest(_some_row, model.latest_graph().inputs)
            with np.errstate(all="ignore"):
                pairs = zip(flatten(model.predict(row)), flatten(again.predict(row)), strict=True)
            require(all(np.allclose(a, b, 1e-4, 1e-6, True) for a, b in pairs), "its output")
    except ValueError as error:
        raise TabtrainError(
            f"This network would not load as it is now ({error}). Keep all that an own layer "
            "knows in its arguments and in weights from add_weight."
        ) from None


def _some_row(inputs: SymbolicTensor) -> Array:
    shape = 1, *(size or _SOME_SIZE for size in inputs.shape[1:])
    row = np.arange(math.prod(shape)).reshape(shape) % 2
    return row.astype(str) if inputs.dtype == TEXT else row


def _described(thing: Any) -> Described | CustomFunction:
    thing = thing.function if type(thing) is CustomLoss else thing
    if description := serialize(thing):
        return Described(**description)
    try:
        config = from_record(Mapping[str, Any], to_record(thing.get_config()), {}, "its config")
    except (AttributeError, TypeError, ValueError):
        config = None
    return CustomFunction(getattr(thing, "__name__", type(thing).__name__), config)


def _store_choice(given: Any, resolve: Callable[[Any], Any] = lambda each: each) -> Any:
    """Losses, metrics or weights, as `compile` takes them."""
    if isinstance(given, Mapping):
        return {"by_output": {name: _store_choice(each, resolve) for name, each in given.items()}}
    if isinstance(given, list | tuple):
        return [_store_choice(each, resolve) for each in given]
    if given is None or isinstance(given, str | float):
        return given
    if serialize(given) and serialize(given) == serialize(LOSSES.get(given.name)):
        return given.name
    resolved = resolve(given)
    return to_record(_described(resolved if serialize(resolved) else given), TAGS)


def _as_metric(wanted: Any) -> Any:
    from tabtrain.core import metrics

    return metrics.get(wanted)


def _store_training(model: Model) -> StoredTraining:
    optimizer, objective = model.optimizer, model.objective
    kind: Any = type(optimizer).__name__
    if _OPTIMIZERS.get(kind) is not type(optimizer):
        raise TabtrainError(f"A model file cannot hold a {kind}. Pass include_optimizer=False.")
    settings = settings_of(optimizer)
    rate = settings.pop("learning_rate")
    places: dict[Tensor, int | None] = {each: at for at, each in enumerate(model.variables)}
    places[model.parameters] = None
    return StoredTraining(
        kind,
        _described(rate) if callable(rate) and type(rate) is not CosineDecay else rate,
        settings,
        tuple(
            StoredState(places[variable], state.steps, tuple(state.moments))
            for variable, state in optimizer.state.items()
            if variable in places
        ),
        _store_choice(objective.loss),
        metrics=_store_choice(objective.metrics, _as_metric),
        weighted_metrics=_store_choice(objective.weighted_metrics, _as_metric),
        loss_weights=_store_choice(objective.loss_weights),
    )


class _Absent:
    """Stands for a function that only training needs, so that the network still predicts."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: object) -> Any:
        raise TabtrainError(
            f"This network trains with a function of its own. Compile it again, or load it with "
            f"custom_objects={{{self.__name__!r}: function}}."
        )


def restore(stored: StoredNetwork, custom_objects: Objects | None = None) -> Model:
    objects = custom_objects or {}
    try:
        with loading(sum(each.size for each in stored.weights)), np.errstate(all="ignore"):
            restorer = Restorer(objects)
            model = restorer.layer(stored.layers)
            require(isinstance(model, Model), "the outermost layer")
            assert isinstance(model, Model)
            if isinstance(model, Sequential):
                model.build((None, *stored.input_shape))
            elif model.graph is None:
                model.prepare_for(restorer.value(stored.inputs))
        _restore_weights(model, stored)
        if stored.training:
            _restore_training(model, stored.training, objects)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        if isinstance(error, envelope.MissingPartError):
            raise
        if objects:
            raise envelope.MissingPartError(
                f"The classes in custom_objects do not make the saved network: {error}"
            ) from error
        raise ValueError(str(error)) from None
    return model


def _restore_weights(model: Model, stored: StoredNetwork) -> None:
    for variable, values in zip(model.variables, stored.weights, strict=True):
        variable.assign(values)
    for layer, trainable in zip(_layers_of(model), stored.trainable_layers, strict=True):
        layer.trainable = trainable  # outer layers come first, so an inner one has the last word
    for variable, trainable in zip(model.variables, stored.trainable_weights, strict=True):
        variable.trainable = trainable
    model.random.state = stored.random
    model.seed = model.seed if stored.seed is None else stored.seed
    model.remember_names(stored.input_names)
    model.target_names = stored.target_names


def _found(value: Any, objects: Objects, make: Callable[[Any], Any]) -> Any:
    if isinstance(value, Described):
        return make(to_record(value))
    if not isinstance(value, CustomFunction):
        return value
    own = objects.get(value.name, _Absent(value.name))
    return own(**value.config or {}) if isinstance(own, type) else own


def _restore_choice(stored: Any, objects: Objects, make: Callable[[Any], Any]) -> Any:
    if isinstance(stored, list | tuple):
        return [_restore_choice(each, objects, make) for each in stored]
    if not isinstance(stored, dict):
        return stored
    if stored.keys() == {"by_output"}:
        pairs = stored["by_output"].items()
        return {name: _restore_choice(each, objects, make) for name, each in pairs}
    return _found(from_record(Described | CustomFunction, stored, TAGS, "a loss"), objects, make)


def _restore_training(model: Model, stored: StoredTraining, objects: Objects) -> None:
    rate = _found(stored.learning_rate, objects, schedules.get)
    optimizer = _OPTIMIZERS[stored.optimizer](rate, **stored.settings)
    loss = _restore_choice(stored.loss, objects, losses.get)
    if stored.from_logits is not None:
        require(isinstance(LOSSES[loss], CrossEntropyLoss), "the loss")
        loss = CrossEntropyLoss(loss, stored.from_logits)
    others = stored.loss_weights, stored.metrics, stored.weighted_metrics
    model.compile(optimizer, loss, *(_restore_choice(e, objects, _as_metric) for e in others))
    variables = model.variables
    for each in stored.states:
        variable = model.parameters if each.variable is None else variables[each.variable]
        shapes = [moment.shape for moment in each.moments]
        require(shapes == [variable.shape] * optimizer.moment_count, "the optimizer's state")
        require(each.steps >= 0, "the count of steps")
        moments = [moment.astype(variable.dtype) for moment in each.moments]
        optimizer.state[variable] = OptimizerState(moments, each.steps)
