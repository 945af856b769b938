"""Methods that declare which names of a route's template they serve: actions, or panels."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def serves(method: F, names: tuple[str, ...]) -> F:
    """Mark a method. It takes one argument or, if it has no use for it, none."""
    vars(method)["serves"] = names
    return method


def _served_by(owner: type) -> dict[str, str]:
    """For each name that a class or its bases serve, the method's name."""
    return {
        name: attribute
        for base in reversed(owner.__mro__)
        for attribute, member in vars(base).items()
        for name in getattr(member, "serves", ())
    }


served_by: Callable[[type], dict[str, str]] = cache(_served_by)


def serve(owner: object, name: str, argument: object) -> Any:
    method = getattr(owner, served_by(type(owner))[name])
    function = getattr(method, "__wrapped__", method)  # under another decorator
    return method(argument) if function.__code__.co_argcount > 1 else method()
