"""Users' code can send anything from its worker, so the page checks each report's shape."""

import math
from array import array

from tabtrain.protocol.panels import Axis, Chart, Grid, Line
from tabtrain.routes.console import messages as console
from tabtrain.routes.console.messages import (
    Finished,
    Frame,
    Gap,
    Loading,
    Picture,
    Text,
)

_LONGEST_LABEL, _MOST_POINTS = 500, 1000


def _are_labels(*texts: object, longest: int = _LONGEST_LABEL) -> bool:
    return all(isinstance(text, str) and len(text) <= longest for text in texts)


def _is_row(cells: object) -> bool:
    return (
        isinstance(cells, list)
        and 0 < len(cells) <= console.MOST_COLUMNS + 2
        and _are_labels(*cells, longest=console.LONGEST_CELL)
    )


def _is_axis(axis: object) -> bool:
    match axis:
        case Axis(label, int() | float() as low, int() | float() as high, log, _, []):
            return _are_labels(label) and 0 <= low < high < math.inf and bool(low or not log)
    return False


def _is_line(mark: object) -> bool:
    match mark:
        case Line(array() as x, array() as y, "train" | "validation", label):
            return len(x) == len(y) <= _MOST_POINTS and _are_labels(label)
    return False


def is_well_formed(report: object) -> bool:
    match report:
        case Text(text, "printed" | "value" | "error" | "traceback" | "check" | "note"):
            return _are_labels(text, longest=console.MOST_CHARACTERS)
        case Frame(Grid(columns, list() as rows, None, []), caption):
            fits = len(rows) <= console.MOST_ROWS + 1
            return fits and all(map(_is_row, [columns, *rows])) and _are_labels(caption)
        case Picture(bytes() as png, description):
            return len(png) <= console.MOST_PICTURE_BYTES and _are_labels(description)
        case Chart(x, y, [_] | [_, _] as marks, summary):
            return (
                _is_axis(x) and _is_axis(y) and all(map(_is_line, marks)) and _are_labels(summary)
            )
        case Loading(what):
            return what in console.LIBRARIES
        case Gap() | Finished("ran" | "passed" | "unmet" | "failed"):
            return True
    return False
