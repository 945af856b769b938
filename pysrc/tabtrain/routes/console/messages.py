"""What the page and the console's worker say to each other."""

from dataclasses import dataclass
from typing import Literal

from tabtrain.protocol.panels import Chart, Grid

LIBRARIES = ("matplotlib", "pandas")
PACKAGES = "packages/"  # their assets are packages/LIBRARIES-THAT-NEED-IT/MODULE.zip

MOST_CHARACTERS, MOST_LINES = 60_000, 2_000  # of output; the earliest goes first
MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 20, 20, 80
MOST_PICTURE_BYTES = 4_000_000

Outcome = Literal["ran", "passed", "unmet", "failed"]  # the middle two are for a cell with checks
NOT_YET = "This check has not passed yet."


@dataclass
class Run:
    code: str
    number: int  # the first begins with no variables


@dataclass
class Text:
    text: str
    style: Literal["printed", "value", "error", "traceback", "check", "note"] = "printed"


@dataclass
class Gap:
    """Everything shown so far has been pushed out by newer text."""


@dataclass
class Frame:
    grid: Grid
    caption: str


@dataclass
class Picture:
    png: bytes
    description: str


@dataclass
class Loading:
    what: str


@dataclass
class Finished:
    outcome: Outcome


Output = Text | Frame | Picture
Report = Output | Gap | Chart | Loading | Finished


def tail(text: str, characters: int = MOST_CHARACTERS, lines: int = MOST_LINES) -> str:
    """The end of the text, within both limits."""
    text = text[max(len(text) - characters, 0) :]
    if text.count("\n") > lines:
        text = text[len(text.rsplit("\n", lines + 1)[0]) + 1 :]
    return text
