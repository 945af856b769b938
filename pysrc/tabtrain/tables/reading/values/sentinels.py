"""Finds numbers such as -999 that stand for a missing value."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabtrain.errors import Note, Option
from tabtrain.tables.reading.cells import Floats
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.single import cell_readings, spell_value
from tabtrain.tables.table import Column

_NINES = re.compile(r"-9|-?(?:9{2,}[678]?|8{3,}|7{3,})(?:\.99?|\.25)?|-3276[78]")
_ROUND = re.compile(r"-[1-9]00+")  # too likely a real loss, unless several columns have it
_FAR = 3  # in spans of the other values


def _outliers(values: Floats) -> Iterator[tuple[float, bool]]:
    """Repeated extremes that look made up, and whether each is far from all other values."""
    suspects: list[float] = []
    others = values
    while len(others) and len(suspects) < 4:
        low, high = float(np.fmin.reduce(others)), float(np.fmax.reduce(others))
        ends = {end: spell_value(end) for end in (low, high)}
        found = [end for end, text in ends.items() if _NINES.fullmatch(text) or _ROUND.match(text)]
        if not found:
            break
        suspects += found
        others = others[~np.isin(others, found) & ~np.isnan(others)]
    if not suspects or len(others) < 5 or low == high:
        return
    like_prices = np.mean(np.floor(others[:1000]) % 10 == 9) > 0.5  # as in 19, 49 and 999
    for value in suspects:
        far = max(low - value, value - high) > _FAR * (high - low)
        impossible = value < 0 <= low and (value <= -99 or low - value > high - low)
        if (far or impossible) and not like_prices and np.count_nonzero(values == value) > 1:
            yield value, far


def without_sentinels(
    columns: list[Column], options: ReadOptions, notes: list[str]
) -> list[Column]:
    outliers = [
        (place, value, far)
        for place, column in enumerate(columns)
        if column.kind == "number" and column.name not in options.formats
        if not (column.format.clock or column.format.percent)
        for value, far in _outliers(column.values)
        if not any(value in cell_readings(text, column.format) for text in options.not_missing)
    ]
    far_in = Counter(value for _, value, far in outliers if far)
    for place, value, _ in outliers:
        column, text = columns[place], spell_value(value)
        if far_in[value] > 1 or _NINES.fullmatch(text):
            rows = np.flatnonzero(column.values == value)
            column.values[rows] = np.nan
            form = replace(column.format, missing=(*column.format.missing, text))
            columns[place] = replace(column, format=form)
            note = f"In {shorten(column.name)}, {len(rows):,} cells say {text}, far from all others"
            keep = Option("not_missing", text)
            notes.append(Note(note, ", and are read as missing. You can keep them", keep, "."))
    return columns
