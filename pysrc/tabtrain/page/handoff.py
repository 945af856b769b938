"""Handing something to another route. It may be private, so it stays out of the address."""

from dataclasses import dataclass
from typing import TypeVar

from tabtrain.page import dom

T = TypeVar("T")
_waiting: list[object] = []


@dataclass
class CodeHandoff:
    """For the console: code to show, unrun, and files for its working folder."""

    code: str
    files: dict[str, bytes]


def hand_over(route: str, handoff: object) -> None:
    """Go to the route. One of its widgets takes the handoff, in `settings_changed`."""
    _waiting[:] = [handoff]
    dom.window.location.hash = f"#/{route}"


def take_handoff(kind: type[T]) -> T | None:
    if _waiting and isinstance(handoff := _waiting[0], kind):
        _waiting.clear()
        return handoff
    return None
