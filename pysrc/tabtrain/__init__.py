"""Tabtrain: train models in a browser tab, or on a desktop, with numpy.

Names load on first use, because the page imports parts of this package without numpy.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "core.functions": "elu leaky_relu relu sigmoid silu softmax softplus tanh",
    "core.callbacks": "Callback EarlyStopping LambdaCallback",
    "core.history": "History",
    "core.layers": "Dense Dropout Layer",
    "core.losses": "cross_entropy huber mae mse",
    "core.model": "Sequential",
    "core.optimizers": "Adam CosineDecay RMSprop SGD",
    "core.randomness": "Random",
    "core.tape": "gradients",
    "core.tensor": "Tensor Variable tensor variable",
    "core.training": "Training",
    "errors": "DivergedError TabtrainError",
    "datasets": "datasets",
    "tables.api": "cross_validate load train",
    "tables.job": "Job",
    "tables.model": "Model",
    "tables.recipe": "Network Recipe",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabtrain' has no attribute {name!r}")
    module = import_module(f"tabtrain.{_HOMES[name]}")
    value = globals()[name] = module if name == _HOMES[name] else getattr(module, name)
    return value


def __dir__() -> list[str]:
    return __all__
