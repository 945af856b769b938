"""Finds numbers such as -999 that stand for a missing value: they are rare and impossible."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.tables.reading.cells import Floats
from tabtrain.tables.reading.formats import list_names
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.measures import SHORT_SCALE
from tabtrain.tables.reading.values.single import cell_readings, spell_value
from tabtrain.tables.table import Column

_NINES = re.compile(r"-9|-?(?:9{2,}[678]?|8{3,}|7{3,})(?:\.99?|\.25)?|-3276[78]")
_ROUND = re.compile(r"-[1-9]00+")  # too likely a real loss, unless several columns have it
_FAR = 3  # in spans of the other values
_RARE = 0.1
_A_DIGIT_MORE = 9.5  # as 99 is beside a scale up to 10
_BLANKED = "read as missing", "it repeats far outside the other values", "keep it", "not_missing"
_KEPT = "kept", "it may be real, though far from the other values", "read it as missing", "missing"


def _is_impossible(value: float, others: Floats) -> bool:
    """Whether it dwarfs readings that fill their range, as a list of prices does not."""
    steps = np.unique(others)
    filled = len(steps) > SHORT_SCALE or (len(steps) > 2 and (np.diff(steps) == 1).all())
    narrow = value >= 999 and steps[-1] < _FAR * steps[0]  # such as heights
    like_prices = np.mean(np.floor(steps) % 10 == 9) > 0.5  # as in 19, 49 and 999
    return bool(filled and (narrow or value >= _A_DIGIT_MORE * steps[-1]) and not like_prices)


def _is_explained(rows: np.ndarray, column: Column) -> bool:
    """Whether just these rows share a value in the column, as those of one plan or product do."""
    value = column.values[rows.argmax()]
    is_real = value >= 0 and not _NINES.fullmatch(spell_value(value))
    return is_real and np.array_equal(column.values == value, rows)


def _outliers(values: Floats, columns: list[Column]) -> Iterator[tuple[float, bool, bool]]:
    """Repeated extremes that look made up, whether each is far out, and whether it is proven."""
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
    for value in suspects if len(others) >= 5 and low < high else ():
        count = np.count_nonzero(rows := values == value)
        far = max(low - value, value - high) > _FAR * (high - low)
        unsigned = value < 0 <= low and (value <= -99 or low - value > high - low)
        if count < 2 or not (far or unsigned):
            continue
        if value < 0:  # -99 beside 99 is a refund
            proven = bool(count <= len(others) or (far and unsigned)) and -value not in values
        else:
            proven = bool(count <= _RARE * len(others)) and _is_impossible(value, others)
            proven = proven and not any(_is_explained(rows, column) for column in columns)
        yield value, far, bool(proven and _NINES.fullmatch(spell_value(value)))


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
    names: dict[tuple[str, bool], list[str]] = {}
    for place, value, _, proven in outliers:
        column, text = columns[place], spell_value(value)
        if blank := proven or far_in[value] > 1:
            column.values[column.values == value] = np.nan
            form = replace(column.format, missing=(*column.format.missing, text))
            columns[place] = replace(column, format=form)
        if blank or _NINES.fullmatch(text):
            names.setdefault((text, blank), []).append(column.name)
    for (text, blank), some in names.items():
        done, why, label, option = _BLANKED if blank else _KEPT
        said = f"In {list_names(some)}, {text} is {done}"
        notes.append(Assumption("sentinel", said, why, Alternative(label, {option: text})))
    return columns
