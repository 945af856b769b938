"""A file's optimizer, loss and metrics. Only training needs them, so one that is lacking warns."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from tabtrain.core import losses, metrics, optimizers
from tabtrain.core.model import Model
from tabtrain.core.nests import map_nest
from tabtrain.errors import TabtrainError
from tabtrain.importers.layers import Entry, Objects, plain
from tabtrain.importers.options import snake_case
from tabtrain.importers.refusals import quoted

# TensorFlow.js's names for optimizers, and for their options.
_CLASSES = {"Momentum": "SGD", "RMSProp": "RMSprop"}
_OPTIONS = {"beta1": "beta_1", "beta2": "beta_2", "use_nesterov": "nesterov"}
_IRRELEVANT = ("ema_momentum", "jit_compile", "is_legacy_optimizer", "dtype", "fn")
_OFF = {"use_ema": False, "decay": 0, "reduction": "auto"}


def compile_as_saved(model: Model, settings: Entry | None, objects: Objects) -> None:
    if not settings:
        return

    def compile_with(**more: Any) -> None:
        optimizer = settings.get("optimizer") or settings.get("optimizer_config")
        model.compile(
            optimizer=_made(plain(optimizer, objects), optimizers.get, objects),
            loss=map_nest(_as_meant, _made(plain(settings["loss"], objects), losses.get, objects)),
            loss_weights=plain(settings.get("loss_weights"), {}),
            **{
                key: _made(plain(each, objects), metrics.get, objects) for key, each in more.items()
            },
        )

    if problem := _problem(compile_with):
        _warn(f"The model predicts, but compile it before you train it. {problem}")
        return
    kept: Entry = {}
    for key in ("metrics", "weighted_metrics"):
        if not (listed := settings.get(key)):
            continue
        # Those of a model with one output can be kept one by one.
        is_flat = isinstance(listed, list) and not any(isinstance(each, list) for each in listed)
        for part in (
            [[each] for each in listed[:100]]
            if is_flat and len(model.output_names) < 2
            else [listed]
        ):
            trial = kept | {key: kept[key] + part if key in kept else part}
            if problem := _problem(partial(compile_with, **trial)):
                _warn(f"The model is compiled without some of its {key}. {problem}")
            else:
                kept = trial
    compile_with(**kept)


def _as_meant(loss: Any) -> Any:
    """Elsewhere a cross-entropy that is only named takes probabilities, however they were made."""
    is_entropy = isinstance(loss, str) and isinstance(losses.get(loss), losses.CrossEntropyLoss)
    return losses.CrossEntropyLoss(losses.get(loss).name, False) if is_entropy else loss


def _problem(attempt: Callable[[], None]) -> str | None:
    try:
        attempt()
    except TabtrainError as error:
        return str(error)[:500]
    except Exception as error:
        return f"Its settings are malformed: {quoted(str(error))}."
    return None


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _made(value: Any, make: Callable[[Entry], Any], objects: Objects) -> Any:
    """A nest of names and descriptions, with an object for each description."""
    if isinstance(value, str):
        return objects.get(value, value)
    if isinstance(value, list | tuple):
        return [_made(each, make, objects) for each in value]
    if not isinstance(value, dict):
        return value
    if "class_name" not in value:
        return {key: _made(each, make, objects) for key, each in value.items()}
    kind, config = value["class_name"], {snake_case(k): v for k, v in value["config"].items()}
    if kind == "MeanMetricWrapper":  # what Keras 2 made of a name or a function
        return _made(config["fn"], make, objects)
    if kind == "RMSProp":
        config["rho"] = config.pop("decay", 0.9)
    config = {
        _OPTIONS.get(key, key): each
        for key, each in config.items()
        if key not in _IRRELEVANT and each is not None and each != _OFF.get(key)
    }
    return make({"class_name": _CLASSES.get(kind, kind), "config": config})
