"""A traced step is replayed without Python, so what Python would do on the side must be seen."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tabtrain.gpu.nodes import UntraceableError

_PLAIN = (bool, int, float, str, type(None))


def is_stock(part: object) -> bool:
    """Whether it is Tabtrain's code, and wraps no function of the user's."""
    return type(part).__module__.startswith("tabtrain.") and not hasattr(part, "function")


def settings_of(parts: Sequence[object]) -> list[object]:
    """What a callback may have changed, such as a dropout rate. The learning rate is not traced."""
    return [
        value
        for part in parts
        for name, value in getattr(part, "__dict__", {}).items()
        if isinstance(value, _PLAIN) and name not in ("learning_rate", "stop_training")
        if name == "_trainable" or name[0] != "_"
    ]


def _generator_states(parts: Sequence[object]) -> list[Any]:
    held = [value for part in parts for value in getattr(part, "__dict__", {}).values()]
    states: list[Any] = [
        e.getstate() for e in (random, *held) if e is random or isinstance(e, random.Random)
    ]
    if legacy := sys.modules.get("numpy.random"):
        states.append(repr(legacy.get_state()[2:]) + str(legacy.get_state()[1].sum()))
    return states + [repr(e.bit_generator.state) for e in held if hasattr(e, "bit_generator")]


@contextmanager
def no_side_effects(parts: Sequence[object]) -> Iterator[None]:
    """Refuse users' layers that draw random numbers or change attributes, and put those back."""
    generators = _generator_states(parts)
    before = [(part, dict(vars(part))) for part in parts if hasattr(part, "__dict__")]
    lists = [(e, list(e), part) for part, own in before for e in own.values() if type(e) is list]
    changed = []
    try:
        yield
    finally:
        for part, own in before:
            for name, value in list(vars(part).items()):
                is_same = value is own.get(name, own) or (
                    type(value) in _PLAIN
                    and type(own.get(name)) is type(value)
                    and value == own[name]
                )
                if not is_same and name not in ("_added_losses", "traced"):
                    changed.append(part)
                    vars(part).pop(name)
                    vars(part).update(own)
        for held, items, part in lists:
            if len(held) != len(items):
                changed.append(part)
                held[:] = items
    if changed:
        raise UntraceableError(f"{label_of(changed)} changes its attributes as it runs")
    if generators != _generator_states(parts):
        raise UntraceableError("a layer draws random numbers, and not from its own self.random")


def label_of(callers: Sequence[object]) -> str:
    """The first of these objects that users would know by name."""
    for each in callers:
        if isinstance(getattr(type(each), "label", None), property):
            return str(each.label)  # type: ignore[attr-defined]
        if hasattr(type(each), "get_config"):
            return f'{type(each).__name__} "{getattr(each, "name", "")}"'
    return "the model"
