"""Objects that can be made again from their class's name and their constructor's arguments."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from tabtrain.core.keras_differences import unknown_choice
from tabtrain.errors import TabtrainError


class Configurable:
    """It keeps each argument as an attribute of the same name."""

    def get_config(self) -> dict[str, Any]:
        names = inspect.signature(type(self).__init__).parameters
        return {name: _plain(vars(self)[name]) for name in names if name in vars(self)}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)

    def __repr__(self) -> str:
        shown = (f"{key}={each!r}" for key, each in self.get_config().items() if each is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


def serialize(thing: object) -> dict[str, Any] | None:
    """Its description, as Keras stores it, or None if making it again would take a user's code."""
    if not isinstance(thing, Configurable) or not type(thing).__module__.startswith("tabtrain."):
        return None
    config = thing.get_config()
    described = {"class_name": type(thing).__name__, "config": config}
    return None if any(map(callable, config.values())) else described


def _plain(value: Any) -> Any:
    if isinstance(value, Configurable):
        return serialize(value) or value
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def require_amount(value: Any, name: str, most: float = np.inf) -> float:
    is_number = isinstance(value, int | float | np.integer | np.floating)
    if not (is_number and 0 <= value <= most and value < np.inf):
        bounds = f"from 0 to {most:g}" if most < np.inf else "of at least 0"
        raise TabtrainError(f"Expected {name} to be a number {bounds}, but got {value!r:.100}.")
    return float(value)


def require_name(name: object) -> str:
    if not isinstance(name, str):
        raise TabtrainError(f"Expected a name to be text, but got {name!r:.100}.")
    return name


def by_name(*classes: type[Any]) -> dict[str, Any]:
    return {each.__name__: each for each in classes}


def _spellings(names: Iterable[str]) -> dict[str, str]:
    return {name.lower().replace("_", ""): name for name in names}


def known_name(names: Iterable[str], name: object, what: str) -> str:
    """The one of the names that this is, in snake case or camel case."""
    known = _spellings(names)
    if not isinstance(name, str) or (key := name.lower().replace("_", "")) not in known:
        raise unknown_choice(what, name, known.values())
    return known[key]


def make(makers: Mapping[str, Any], wanted: object, what: str) -> Any:
    """A new object, from its name or from what `serialize` gave."""
    config: Any = {}
    if isinstance(wanted, Mapping):
        config, wanted = wanted.get("config", {}), wanted.get("class_name")
    maker = makers[known_name(makers, wanted, what)]
    try:
        return maker(**config)
    except TypeError as error:
        raise TabtrainError(f"The {what} {wanted} cannot be made: {error}.") from None
