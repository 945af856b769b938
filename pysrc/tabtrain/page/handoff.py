"""Handing code and files from another route to the console, in memory only."""

from dataclasses import dataclass

from tabtrain.page import dom


@dataclass
class Handoff:
    code: str
    files: dict[str, bytes]


_waiting: list[Handoff] = []


def open_in_console(code: str, files: dict[str, bytes]) -> None:
    """Go to the console and show the code, unrun, with the files in its working folder.

    Both may be private, so neither goes into the address or into storage.
    """
    _waiting[:] = [Handoff(code, dict(files))]
    dom.window.location.hash = "#/console"


def take_handoff() -> Handoff | None:
    return _waiting.pop() if _waiting else None
