"""A traced step is replayed without Python, so what Python would do on the side must be seen."""

from __future__ import annotations

import pickle
import random
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from tabtrain.core.randomness import Random
from tabtrain.core.tensor import Tensor
from tabtrain.gpu.nodes import UntraceableError

_PLAIN = (bool, int, float, str, bytes, type(None), np.generic)
_OUR_CACHES = {"_added_losses", "traced"}  # attributes of a layer
_MOST_ITEMS = 4096  # a longer array or list is data, and its items are not watched
_MOST_WATCHED = 10_000


def is_stock(part: object) -> bool:
    """Whether it is Tabtrain's code, and wraps no function of the user's."""
    return type(part).__module__.startswith("tabtrain.") and not hasattr(part, "function")


def settings_of(parts: Sequence[object]) -> list[object]:
    """What a callback may have changed, such as a dropout rate. The learning rate is not traced."""
    return [
        (type(part), name, value)
        for part in parts
        for name, value in getattr(part, "__dict__", {}).items()
        if isinstance(value, _PLAIN) and name not in ("learning_rate", "stop_training")
        if name == "_trainable" or name[0] != "_"
    ]


def _is_generator(value: object) -> bool:
    kinds: Any = random.Random
    if module := sys.modules.get("numpy.random"):
        kinds = kinds, module.RandomState, module.Generator
    return isinstance(value, kinds) and not isinstance(value, random.SystemRandom)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _reached_from(value: Any) -> list[object]:
    """What code that holds it can also reach, besides its contents."""
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, FunctionType):
        return [*(value.__closure__ or ()), value.__defaults__]
    if isinstance(value, Tensor):
        return [value.data]
    if isinstance(value, tuple):
        return list(value[:_MOST_ITEMS])
    return list(value.__bases__) if isinstance(value, type) else [type(value)]


def _contents(value: Any) -> dict[Any, Any]:
    """What could be changed in it. For a function, that is the globals that it names."""
    if isinstance(value, list | deque | set):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, np.ndarray):
        is_watched = value.size <= _MOST_ITEMS and not value.dtype.hasobject
        return {0: value.tobytes()} if is_watched else {}
    if isinstance(value, CellType):
        with suppress(ValueError):  # it is still empty
            return {0: value.cell_contents}
    if isinstance(value, FunctionType):
        names = _names_in(value.__code__) & value.__globals__.keys()
        return {name: value.__globals__[name] for name in sorted(names)}
    return {k: e for k, e in getattr(value, "__dict__", {}).items() if k not in _OUR_CACHES}


def _put_back(value: Any, contents: dict[Any, Any]) -> None:
    if isinstance(value, list | deque):
        value.clear()
        value.extend(contents.values())
    elif isinstance(value, dict | set):
        value.clear()
        value.update(contents if isinstance(value, dict) else contents.values())
    elif isinstance(value, np.ndarray):
        value.flat[:] = np.frombuffer(contents[0], value.dtype)
    elif isinstance(value, CellType) and contents:
        value.cell_contents = contents[0]
    elif isinstance(value, FunctionType):
        value.__globals__.update(contents)
    else:
        for name, each in _contents(value).items():
            if name not in contents:
                delattr(value, name)
            elif each is not contents[name]:
                setattr(value, name, contents[name])


def _is_same(old: dict[Any, Any], new: dict[Any, Any]) -> bool:
    pairs = ((old[key], new[key]) for key in old)
    return old.keys() == new.keys() and all(
        a is b or (isinstance(a, _PLAIN) and type(a) is type(b) and a == b) for a, b in pairs
    )


def _is_opaque(value: Any) -> bool:
    """Libraries keep caches, so their code is taken on trust, as are Tabtrain's own objects."""
    if isinstance(value, type | FunctionType):
        package = str(value.__module__).partition(".")[0]
        is_installed = "site-packages" in str(getattr(sys.modules.get(package), "__file__", ""))
        return is_installed or package == "tabtrain" or package in sys.stdlib_module_names
    if isinstance(value, (*_PLAIN, ModuleType)):
        return True
    return is_stock(value) and not isinstance(value, Random | Tensor)


def _watched(parts: Sequence[object]) -> Iterator[tuple[object, Any, dict[Any, Any]]]:
    """All that the parts' code can reach, nearest first: whose it is, itself and its contents."""
    pending = deque[tuple[object, Any]]((each, each) for each in parts)
    seen: dict[int, object] = {}
    while pending and len(seen) < _MOST_WATCHED:
        part, value = pending.popleft()
        if id(value) not in seen and not _is_opaque(value):
            seen[id(value)] = value
            yield part, value, (contents := _contents(value))
            inner = contents.values() if len(contents) <= _MOST_ITEMS else ()
            pending.extend((part, each) for each in (*inner, *_reached_from(value)))


def _place_of(generator: Any) -> Any:
    """How far a generator of random numbers has come."""
    if isinstance(generator, random.Random):
        return generator.getstate()
    is_legacy = hasattr(generator, "get_state")
    return generator.get_state(legacy=False) if is_legacy else generator.bit_generator.state


def _rewind(generator: Any, place: Any) -> bool:
    """Whether it had moved."""
    if pickle.dumps(_place_of(generator)) == pickle.dumps(place):  # they may hold arrays
        return False
    if isinstance(generator, random.Random):
        generator.setstate(place)
    elif hasattr(generator, "set_state"):
        generator.set_state(place)
    else:
        generator.bit_generator.state = place
    return True


@contextmanager
def no_side_effects(parts: Sequence[object]) -> Iterator[None]:
    """Refuse users' code that draws random numbers or changes Python's objects, and undo that."""
    watched = list(_watched(parts))
    generators = [(part, value) for part, value, _ in watched if _is_generator(value)]
    shared: list[Any] = [random, *filter(None, [sys.modules.get("numpy.random")])]
    generators += [(None, module.random.__self__) for module in shared]
    places = [_place_of(each) for _, each in generators]
    try:
        yield
    finally:
        drew = [part for (part, e), at in zip(generators, places, strict=True) if _rewind(e, at)]
        changed = [each for each in watched if not _is_same(each[2], _contents(each[1]))]
        for _, value, contents in changed:
            _put_back(value, contents)
    if drew:
        raise UntraceableError(
            f"{label_of(drew)} draws random numbers, other than from self.random in training"
        )
    if changed:
        label = label_of([part for part, *_ in changed])
        raise UntraceableError(f"{label} changes a Python object as it runs")


def label_of(callers: Sequence[object]) -> str:
    """The first of these objects that users would know by name."""
    for each in callers:
        if isinstance(getattr(type(each), "label", None), property):
            return str(each.label)  # type: ignore[attr-defined]
        if hasattr(type(each), "get_config"):
            return f'{type(each).__name__} "{getattr(each, "name", "")}"'
    return "the model"
