"""What a panel can show, described in data units. The page's kit does all the drawing.

A colour is the name of a CSS token: ink, muted, rule, surface, accent, train, validation, test,
gradient, negative, positive, or class0 to class3.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Floats = Sequence[float]
Symbol = Literal["circle", "square", "triangle", "diamond"]
SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "triangle", "diamond")


@dataclass
class Axis:
    label: str = ""
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    whole: bool = False  # ticks at whole numbers only
    names: Sequence[str] = ()  # in place of numbers, at 0, 1, 2 and so on
    dates: bool = False  # its values are days since 1970


@dataclass
class Line:
    x: Floats
    y: Floats
    colour: str = "accent"
    label: str = ""
    width: float = 2.0
    dashed: bool = False


@dataclass
class Dots:
    x: Floats
    y: Floats
    colour: str = "ink"
    label: str = ""
    radius: float = 4.0
    symbol: Symbol = "circle"
    hollow: bool = False
    opacity: float = 1.0


@dataclass
class Segments:
    """Separate strokes from (x, y) to (x_end, y_end)."""

    x: Floats
    y: Floats
    x_end: Floats
    y_end: Floats
    colour: str = "muted"
    width: float = 1.0
    dashed: bool = False
    opacity: float = 1.0


@dataclass
class Bars:
    """Rectangles with corners at (x, y) and (x_end, y_end)."""

    x: Floats
    y: Floats
    x_end: Floats
    y_end: Floats
    colour: str = "accent"
    opacity: float = 1.0


@dataclass
class Band:
    """The area between two lines."""

    x: Floats
    low: Floats
    high: Floats
    colour: str = "accent"
    opacity: float = 0.18


@dataclass
class Raster:
    """A byte a cell, top row first. Each colour has an equal share of 0 to 255, clear to solid."""

    cells: bytes
    columns: int
    colours: Sequence[str]
    box: Floats  # left, bottom, right, top
    smooth: bool = True
    opacity: float = 1.0


@dataclass
class Label:
    x: float
    y: float
    text: str
    colour: str = "muted"
    align: Literal["left", "center", "right"] = "center"


Mark = Line | Dots | Segments | Bars | Band | Raster | Label


@dataclass
class Chart:
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    summary: str  # the chart in words, for those who cannot see it
    frame: Literal["axes", "inset", "none"] = "axes"  # the last two fill the whole canvas


@dataclass
class Grid:
    """A table of text. The first cell of each row is its heading."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: int | None = None  # a row to stand out
    shades: Sequence[Floats] = ()  # 0 to 1 for each cell after the heading

    def shade(self, row: int, column: int) -> str:
        """How much of the accent colour a cell's background takes, if any."""
        shades = self.shades[row] if row < len(self.shades) else ()
        return f"{8 + 32 * shades[column]:.0f}%" if column < len(shades) and shades[column] else ""


@dataclass
class Prose:
    text: str


@dataclass
class Code:
    text: str


@dataclass
class Field:
    name: str
    label: str
    value: str
    options: Sequence[Sequence[str]] = ()  # (value, label) pairs; with none, the text is typed
    hint: str = ""
    wide: bool = False  # for a sentence or more


@dataclass
class Form:
    """Fields that only the engine knows. Its slot sits in an element with data-ask."""

    fields: Sequence[Field]


class Custom:
    """A panel that a route's own widget shows, in place of the kit."""


Panel = Chart | Grid | Prose | Code | Form | Custom
