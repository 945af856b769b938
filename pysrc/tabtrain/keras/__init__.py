"""Tabtrain's networks under Keras's names: write `from tabtrain import keras`.

Its modules are not files. Each is a row of the table below, and finds a name on first use.
"""

import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from tabtrain.core.keras_differences import lacking

if TYPE_CHECKING:  # losses.pyi and metrics.pyi stand for the modules that have several sources
    from tabtrain.core import callbacks, layers, ops, optimizers, regularizers
    from tabtrain.core import functions as activations
    from tabtrain.core.layers import Input, Layer
    from tabtrain.core.layers import initializer_classes as initializers
    from tabtrain.core.model import Model
    from tabtrain.core.sequential import Sequential

    __all__ = [
        "Input",
        "Layer",
        "Model",
        "Sequential",
        "activations",
        "callbacks",
        "initializers",
        "layers",
        "ops",
        "optimizers",
        "regularizers",
    ]

# Each module's sources under tabtrain, with the names to take, or "*" for all the public ones.
_MODELS = {"core.model": "Model", "core.sequential": "Sequential"}
_MODULES: dict[str, dict[str, str]] = {
    "": {
        **_MODELS,
        "core.layers": "Input Layer",
        "core.losses": "Loss",
        "core.metrics.base": "Metric",
        "core.optimizers": "Optimizer",
    },
    "activations": {
        "core.functions": (
            "elu exponential gelu get hard_sigmoid hard_silu hard_swish leaky_relu linear "
            "log_softmax mish relu relu6 selu sigmoid silu softmax softplus softsign swish tanh"
        )
    },
    "callbacks": {"core.callbacks": "*"},
    "datasets": {},
    "datasets.mnist": {"keras.loaders": "load_data"},
    "initializers": {"core.layers.initializer_classes": "*"},
    "layers": {"core.layers": "*"},
    "losses": {"core.losses": "*", "core.row_losses": "*"},
    "metrics": {
        "core.metrics.base": "Metric",
        "core.metrics.means": "*",
        "core.metrics.confusion": "*",
        "core.row_losses": "*",
    },
    "models": {**_MODELS, "keras.loaders": "load_model"},
    "ops": {"core.ops": "*"},
    "ops.nn": {"core.ops": "elu gelu leaky_relu log_softmax relu sigmoid silu softmax softplus"},
    "optimizers": {"core.optimizers": "Adam AdamW Optimizer RMSprop SGD"},
    "optimizers.schedules": {"core.schedules": "*"},
    "preprocessing": {},
    "preprocessing.sequence": {"keras.encoding": "pad_sequences"},
    "regularizers": {"core.regularizers": "*"},
    "saving": {"keras.loaders": "load_model"},
    "utils": {
        "keras.encoding": "pad_sequences to_categorical",
        "core.randomness": "set_random_seed",
    },
}


def _path(module: str) -> str:
    return module.removeprefix(__name__).removeprefix(".")


def _homes(module: str) -> Iterator[tuple[str, str | None]]:
    """Each name in a module, with the module that defines it. An inner module has none."""
    for inner in filter(None, _MODULES):
        outer, _, name = inner.rpartition(".")
        if outer == _path(module):
            yield name, None
    for source, listed in _MODULES[_path(module)].items():
        home, names = f"tabtrain.{source}", listed.split()
        if listed == "*":
            loaded = vars(import_module(home))
            names = [*loaded["__all__"], *loaded.get("ALIASES", ())]
        yield from ((name, home) for name in names)


def _names(module: str) -> list[str]:
    return sorted(dict(_homes(module)))


def _find(module: str, name: str) -> Any:
    if name == "__all__":
        return _names(module)
    if name.startswith("_"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    for known, home in _homes(module):
        if known == name:
            found = (
                getattr(import_module(home), name) if home else import_module(f"{module}.{name}")
            )
            setattr(sys.modules[module], name, found)
            return found
    raise AttributeError(lacking(module, name, _names(module)))


class _Importer:
    """The last resort on sys.meta_path, so that import statements work, or say what to write."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(f"{__name__}."):
            return None
        if _path(name) not in _MODULES:
            # `from module import name` comes here too, and would discard an AttributeError's text.
            module, _, missing = name.rpartition(".")
            raise ImportError(lacking(module, missing, _names(module)), name=name)
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        vars(module).update(__getattr__=partial(_find, name), __dir__=partial(_names, name))


def __getattr__(name: str) -> Any:
    return _find(__name__, name)


def __dir__() -> list[str]:
    return _names(__name__)


sys.meta_path.append(_Importer())
