"""The kind "network": a Sequential, with all that its training needs to go on unbroken."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.losses import LOSSES, CrossEntropyLoss
from tabtrain.core.memory import loading
from tabtrain.core.model import Sequential
from tabtrain.core.optimizers import SGD, Adam, OptimizerState, RMSprop
from tabtrain.core.schedules import CosineDecay
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError
from tabtrain.modelfile import envelope
from tabtrain.modelfile.keys import StoredAs
from tabtrain.modelfile.records import require
from tabtrain.schemas.layers import (
    Objects,
    StoredLayer,
    is_stock,
    restore_layer,
    settings_of,
    store_layer,
)

_OPTIMIZERS: dict[str, Any] = {each.__name__: each for each in (SGD, RMSprop, Adam)}


@dataclass(frozen=True)
class CustomFunction:
    name: str


@dataclass(frozen=True)
class StoredState:
    variable: int | None  # its place among the weights, or None for all trainable ones end to end
    steps: int
    moments: Annotated[tuple[Array, ...], StoredAs("averages")]


@dataclass(frozen=True)
class StoredTraining:
    optimizer: Literal["SGD", "RMSprop", "Adam"]
    learning_rate: float | CosineDecay | CustomFunction
    settings: Mapping[str, float | bool | None]
    states: Annotated[tuple[StoredState, ...], StoredAs("progress")]
    loss: str | CustomFunction
    from_logits: bool | None = None
    metrics: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredNetwork:
    layers: StoredLayer
    input_shape: tuple[int, ...]  # of a row
    weights: tuple[Array, ...]
    trainable_weights: tuple[bool, ...]
    trainable_layers: tuple[bool, ...]
    random: Array
    input_names: tuple[str, ...] = ()
    target_names: tuple[str, ...] = ()
    training: StoredTraining | None = None


ROOT = StoredNetwork
TAGS = {CosineDecay: "cosine-decay", CustomFunction: "function"}
UPGRADES: dict[int, Callable[[Any], None]] = {}


def store(model: Sequential, include_optimizer: bool = True) -> StoredNetwork:
    model.count_params()
    weights, layers = [each.numpy() for each in model.variables], model.with_inner_layers()
    if not all(np.isfinite(each).all() for each in weights):
        raise TabtrainError("The network's weights are not all finite. Train it again.")
    stored = StoredNetwork(
        store_layer(model),
        model.shapes[0][1:],
        tuple(weights),
        tuple(each.trainable for each in model.variables),
        tuple(each.trainable for each in layers),
        model.random.state,
        model.input_names,
        model.target_names,
        _store_training(model) if include_optimizer and hasattr(model, "optimizer") else None,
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


def _require_same_again(model: Sequential, stored: StoredNetwork) -> None:
    """Find out now, and not when the model is gone, if something in it cannot be stored."""
    layers = model.with_inner_layers()
    own = {type(each).__name__: type(each) for each in layers if not is_stock(each)}
    try:
        again = restore(stored, own)
        if own:
            row = np.arange(math.prod(stored.input_shape)).reshape(1, *stored.input_shape) % 2
            with np.errstate(all="ignore"):
                same = np.allclose(model.predict(row), again.predict(row), 1e-4, 1e-6, True)
            require(same, "its output")
    except ValueError as error:
        raise TabtrainError(
            f"This network would not load as it is now ({error}). Use each layer only once, and "
            "keep all that an own layer knows in its arguments and in weights from add_weight."
        ) from None


def _own(function: object) -> CustomFunction:
    return CustomFunction(getattr(function, "__name__", type(function).__name__))


def _store_training(model: Sequential) -> StoredTraining:
    optimizer, loss = model.optimizer, model.loss
    kind: Any = type(optimizer).__name__
    if _OPTIMIZERS.get(kind) is not type(optimizer):
        raise TabtrainError(f"A model file cannot hold a {kind}. Pass include_optimizer=False.")
    settings = settings_of(optimizer)
    rate = settings.pop("learning_rate")
    places: dict[Tensor, int | None] = {each: at for at, each in enumerate(model.variables)}
    places[model.parameters] = None
    return StoredTraining(
        kind,
        _own(rate) if callable(rate) and type(rate) is not CosineDecay else rate,
        settings,
        tuple(
            StoredState(places[variable], state.steps, tuple(state.moments))
            for variable, state in optimizer.state.items()
            if variable in places
        ),
        loss.name if type(LOSSES.get(loss.name)) is type(loss) else CustomFunction(loss.name),
        loss.from_logits if isinstance(loss, CrossEntropyLoss) else None,
        model.metrics,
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


def restore(stored: StoredNetwork, custom_objects: Objects | None = None) -> Sequential:
    objects = custom_objects or {}
    try:
        with loading(sum(each.size for each in stored.weights)):
            model = restore_layer(stored.layers, objects)
            require(isinstance(model, Sequential), "the outermost layer")
            assert isinstance(model, Sequential)
            model.build((None, *stored.input_shape))
        _restore_weights(model, stored)
        if stored.training:
            _restore_training(model, stored.training, objects)
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        if isinstance(error, envelope.MissingPartError):
            raise
        if objects:
            raise envelope.MissingPartError(
                f"The classes in custom_objects do not make the saved network: {error}"
            ) from error
        raise ValueError(str(error)) from None
    return model


def _restore_weights(model: Sequential, stored: StoredNetwork) -> None:
    for variable, values in zip(model.variables, stored.weights, strict=True):
        variable.assign(values)
    for layer, trainable in zip(model.with_inner_layers(), stored.trainable_layers, strict=True):
        layer.trainable = trainable  # outer layers come first, so an inner one has the last word
    for variable, trainable in zip(model.variables, stored.trainable_weights, strict=True):
        variable.trainable = trainable
    model.random.state = stored.random
    model.remember_names(stored.input_names)
    model.target_names = stored.target_names


def _restore_training(model: Sequential, stored: StoredTraining, objects: Objects) -> None:
    def found(value: Any) -> Any:
        if isinstance(value, CustomFunction):
            return objects.get(value.name, _Absent(value.name))
        return value

    optimizer = _OPTIMIZERS[stored.optimizer](found(stored.learning_rate), **stored.settings)
    loss = found(stored.loss)
    if isinstance(loss, str) and isinstance(LOSSES.get(loss), CrossEntropyLoss):
        loss = CrossEntropyLoss(loss, stored.from_logits)
    model.compile(optimizer, loss, stored.metrics)
    variables = model.variables
    for each in stored.states:
        variable = model.parameters if each.variable is None else variables[each.variable]
        shapes = [moment.shape for moment in each.moments]
        require(shapes == [variable.shape] * optimizer.moment_count, "the optimizer's state")
        require(each.steps >= 0, "the count of steps")
        moments = [moment.astype(variable.dtype) for moment in each.moments]
        optimizer.state[variable] = OptimizerState(moments, each.steps)
