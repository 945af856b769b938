"""Cells that parse as numbers, but would lose something by it: postcodes, versions and grades."""

import re

import numpy as np

from tabtrain.tables.reading.cells import Cells
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.values.measures import SHORT_SCALE, SLIP, Measured
from tabtrain.tables.reading.values.words import trim_cell

_CELLS_EXAMINED = 2000
_TENTH = re.compile(r"[0-9]+\.[1-9]0")
_LETTERED = re.compile(r"[0-9]+[-/]?[a-z]{1,2}[0-9]*|[a-z]{1,3}-?[0-9]+[a-z]?")


def _clashing_version(cells: Cells) -> str | None:
    """2.10 beside both 2.1 and 2.9 or 2.11 counts on from them, where 2.50 beside 2.5 does not."""
    texts = [*filter(None, map(str.strip, cells.take(slice(_CELLS_EXAMINED)).texts()))]
    if len(seen := {*texts}) > len(texts) / 2 or any(re.search(r"\.0[0-9]", t) for t in seen):
        return None
    for major, _, minor in (t.partition(".") for t in sorted(seen) if _TENTH.fullmatch(t)):
        if f"{major}.{minor[0]}" in seen and seen & {f"{major}.{int(minor) + n}" for n in (-1, 1)}:
            return f"{major}.{minor}"
    return None


def why_codes(column: Measured, cells: Cells) -> str | None:
    """What shows that the cells name something rather than measure it, if anything does."""
    texts = [trim_cell(shape.example) for shape, _ in column.numerals]
    numerals, stored = [numeral for _, numeral in column.numerals], cells.numbers
    if stored is None and all(n.bound for n in numerals) and column.distinct() <= SHORT_SCALE:
        return f"they are bands, such as {shorten(texts[0])}"
    has_words = bool(texts or column.objections)
    if stored is not None and (not has_words or (stored > np.floor(stored)).any()):
        return None
    if any(numeral.fraction for numeral in numerals):
        version = all(len(n.fraction) in (1, 2) for n in numerals) and _clashing_version(cells)
        return f"they count on after the point, as in {shorten(version)}" if version else None
    is_slip = column.objections.total() == 1 and column.count > max(SLIP, 2 * column.distinct())
    wells = texts if stored is None and all(re.fullmatch("[0-9]+E[0-9]+", t) for t in texts) else []
    if lettered := wells or [*filter(_LETTERED.fullmatch, () if is_slip else column.objections)]:
        return f"some have letters, as in {shorten(min(lettered).upper())}"
    grade = next((text for text in texts if re.fullmatch("[0-9]{1,2}[-+]", text)), None)
    if grade and np.nanmax(np.abs(column.readings.under(None))) <= SHORT_SCALE:
        return f"they are the steps of a short scale, as in {shorten(grade)}"
    if not all(numeral.bare for numeral in numerals):
        return None
    if padded := [text for text in texts if text[0] == "0" and len(text) > 1]:
        return f"some have leading zeros, as in {shorten(padded[0])}"
    long = sum(len(shape.rows) for shape, numeral in column.numerals if len(numeral.whole) > 15)
    return "they have more digits than a number keeps" if long > column.count / 2 else None
