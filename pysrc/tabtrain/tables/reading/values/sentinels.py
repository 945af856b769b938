"""Sentinel values: numbers such as -999 that stand for a missing one, being rare and impossible."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.tables.cells import Floats
from tabtrain.tables.parsing.scalars import cell_readings, spell_value
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.parser import SHORT_SCALE
from tabtrain.tables.table import Column
from tabtrain.words import quoted_list

_NINES = re.compile(r"-9|9[78]|-?(?:9{2,}[678]?|8{3,}|7{3,})(?:\.99?|\.25)?|-3276[78]")
_SUSPECT = re.compile(rf"{_NINES.pattern}|-[1-9]00+")  # a loss, unless several columns have it
_FAR = 3  # in spans of the other values
_VAST = 30  # in spans too: no price is so far out, however often it occurs
_RARE = 0.25  # of the other values, as many as may decline a survey's question
_MOSTLY = 0.6  # of prices end in 0, 5 or 9, where 0.3 of readings do
_DWARFS = 8  # nearly a digit more, as 999 has beside ages
_MOST_SUSPECTS, _FEWEST_OTHERS = 4, 5  # codes in one column, and values that show its range
_BLANKED = "read as missing", "it repeats far outside the other values", "keep it", "not_missing"
_KEPT = "kept", "it may be real, though far from the other values", "read it as missing", "missing"


def _is_impossible(value: float, steps: Floats) -> bool:
    """Whether it dwarfs a scale or readings that fill their range, as a list of prices does not."""
    places = 0 if (steps % 1 == 0).all() else 1 if np.allclose(steps, steps.round(1)) else 2
    endings = np.round(steps * 10**places) % 10
    like_prices = np.isin(endings, (0, 5, 9)).mean() > _MOSTLY
    narrow = value >= 999 and steps[-1] < 2 * steps[0]  # such as heights
    filled = len(steps) > SHORT_SCALE and (value > _VAST * steps[-1] or not like_prices)
    scale = not places and 0 <= steps[0] <= 1 and steps[-1] < min(2 * len(steps), SHORT_SCALE)
    return bool(scale or (filled and (narrow or value >= _DWARFS * steps[-1])))


def _is_explained(rows: np.ndarray, column: Column) -> bool:
    """Whether just these rows share a value in the column, as those of one plan or product do."""
    value = column.values[rows.argmax()]
    is_real = value >= 0 and not _NINES.fullmatch(spell_value(value))
    return is_real and np.array_equal(column.values == value, rows)


def _outliers(values: Floats, columns: list[Column]) -> Iterator[tuple[float, bool, bool]]:
    """Extremes that look made up, whether each repeats far out, and whether it is proven."""
    suspects: list[float] = []
    others = values
    while len(others) and len(suspects) < _MOST_SUSPECTS:
        low, high = float(np.fmin.reduce(others)), float(np.fmax.reduce(others))
        if not (found := [end for end in {low, high} if _SUSPECT.fullmatch(spell_value(end))]):
            break
        suspects += found
        others = others[~np.isin(others, found) & ~np.isnan(others)]
    for value in suspects if len(others) >= _FEWEST_OTHERS and low < high else ():
        count, gap = int((rows := values == value).sum()), max(low - value, value - high)
        far, unsigned = gap > _FAR * (high - low), value < 0 <= low
        if not (far or (unsigned and (value <= -99 or high < SHORT_SCALE))):
            continue
        most = len(others) * (1 if value < 0 or gap > _VAST * (high - low) else _RARE)
        if value < 0:  # -99 beside 99 is a refund
            proven = (count <= most or (far and unsigned)) and (value == -9 or -value not in values)
        else:
            proven = count <= most and _is_impossible(value, np.unique(others))
            proven = proven and not any(_is_explained(rows, column) for column in columns)
        yield value, far and count > 1, bool(proven and count > 1)


def without_sentinels(
    columns: list[Column], options: ReadOptions, notes: list[str]
) -> list[Column]:
    outliers = [
        (place, value, far, proven)
        for place, column in enumerate(columns)
        if column.kind == "number" and column.name not in options.formats
        if not (column.format.clock or column.format.percent)
        for value, far, proven in _outliers(column.values, columns)
        if not any(value in cell_readings(text, column.format) for text in options.not_missing)
    ]
    far_in = Counter(value for _, value, far, _ in outliers if far and value < 0)
    # A negative code that one column proves is the file's, even where it occurs only once.
    codes = {value for _, value, _, proven in outliers if proven and value < 0}
    names: dict[tuple[str, bool], list[str]] = {}
    for place, value, _, proven in outliers:
        column, text = columns[place], spell_value(value)
        is_usual = bool(_NINES.fullmatch(text))
        if blank := far_in[value] > 1 or (is_usual and (proven or value in codes)):
            column.values[column.values == value] = np.nan
            form = replace(column.format, missing=(*column.format.missing, text))
            columns[place] = replace(column, format=form)
        if blank or is_usual:
            names.setdefault((text, blank), []).append(column.name)
    for (text, blank), some in names.items():
        done, why, label, option = _BLANKED if blank else _KEPT
        said = f"In {quoted_list(some)}, {text} is {done}"
        notes.append(Assumption("sentinel", said, why, Alternative(label, {option: text})))
    return columns
