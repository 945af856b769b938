"""How a value is shown: a DataFrame as a table, a figure as a picture, the rest as text."""

import io
import sys
from typing import Any

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.protocol.panels import Grid
from tabtrain.routes.console.messages import (
    LONGEST_CELL,
    MOST_COLUMNS,
    MOST_PICTURE_BYTES,
    MOST_ROWS,
    Frame,
    Picture,
)
from tabtrain.words import clipped, counted

_SKIPPED = "…"
_PICTURE_DENSITY, _LONGEST_SIDE = 200, 2400  # pixels an inch, and pixels


def displayable(value: object) -> Frame | Picture | None:
    """Neither library is imported here: if the value is one of theirs, they are loaded already."""
    pandas, figures = sys.modules.get("pandas"), sys.modules.get("matplotlib.figure")
    if pandas and isinstance(value, pandas.DataFrame):
        return _frame(value)
    if pandas and isinstance(value, pandas.Series):
        return _frame(value.to_frame("value" if value.name is None else value.name))
    if figures and isinstance(value, figures.Figure):
        return _picture(value)
    return None


def open_figures() -> list[Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []


def _ends(count: int, most: int) -> list[int | None]:
    """Positions to show, with None for those left out of the middle."""
    if count <= most:
        return list(range(count))
    return [*range(most // 2), None, *range(count - most // 2, count)]


def _cell(value: object) -> str:
    if isinstance(value, tuple):  # a label with several levels
        text = ", ".join(map(str, value))
    elif isinstance(value, float | np.floating):
        number = float(str(value))  # a float32's own shortest digits
        text = str(round(number, 6)) if 0.001 <= abs(number) < 1e16 else f"{number:.6}"
    else:
        text = str(value)
    return clipped(text, LONGEST_CELL)


def _frame(frame: Any) -> Frame:
    height, width = frame.shape
    columns = _ends(width, MOST_COLUMNS)
    names = tuple(name for name in frame.index.names if name is not None)
    header = [_cell(names or "index")]
    header += [_SKIPPED if at is None else _cell(frame.columns[at]) for at in columns]
    rows = [
        [_SKIPPED] * len(header)
        if row is None
        else [
            _cell(frame.index[row]),
            *(_SKIPPED if at is None else _cell(frame.iat[row, at]) for at in columns),
        ]
        for row in _ends(height, MOST_ROWS)
    ]
    size = f"{counted(height, 'row')} × {counted(width, 'column')}"
    return Frame(Grid(header, rows), size)


def _picture(figure: Any) -> Picture:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)  # so that it is shown once, even if drawing fails
    buffer = io.BytesIO()
    density = min(_PICTURE_DENSITY, _LONGEST_SIDE / max(figure.get_size_inches()))
    figure.savefig(buffer, format="png", dpi=density, bbox_inches="tight")
    if buffer.tell() > MOST_PICTURE_BYTES:
        raise TabtrainError(
            f"The figure is over {MOST_PICTURE_BYTES // 10**6} MB, too large to show. "
            'Make it smaller, or write it to a file with savefig("figure.png").'
        )
    words = [figure.get_suptitle()]
    for axes in figure.axes:
        words += [
            axes.get_title(),
            " against ".join(filter(None, (axes.get_ylabel(), axes.get_xlabel()))),
        ]
    return Picture(buffer.getvalue(), ". ".join(filter(None, ["A figure", *words]))[:300])
