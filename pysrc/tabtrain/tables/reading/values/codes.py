"""Cells that parse as numbers, but would lose something by it: postcodes, versions and grades."""

import re

import numpy as np

from tabtrain.tables.reading.cells import Cells
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.values.measures import SHORT_SCALE, SLIP, Measured
from tabtrain.tables.reading.values.words import trim_cell

_CELLS_EXAMINED = 2000
_IN_CENTS = re.compile(r"\.(?:0[0-9]|[3-9]0)")
# Not 17o or l65, whose letters are mistyped digits, and not 70kg or 25y.
_LETTERED = re.compile(r"\d+[-/]?(?:[A-NP-Z]{1,2}|[a-f])\d*|(?![OoIl])[A-Za-z]{1,3}-?\d+[A-Za-z]?")


def _clashing_version(cells: Cells) -> str | None:
    """2.10 beside 2.9, or beside 2.1 and 2.11, counts on, where 2.50 beside 2.5 does not."""
    texts = [*filter(None, map(str.strip, cells.take(slice(_CELLS_EXAMINED)).texts()))]
    if len(seen := {*texts}) > len(texts) / 2 or any(map(_IN_CENTS.search, seen)):
        return None
    tenths = sorted(text[:-2] for text in seen if text.endswith(".10"))
    return next((f"{m}10" for m in tenths if f"{m}9" in seen or {f"{m}1", f"{m}11"} <= seen), None)


def why_codes(column: Measured, cells: Cells) -> str | None:
    """What shows that the cells name something rather than measure it, if anything does."""
    texts = [trim_cell(shape.example) for shape, _ in column.numerals]
    numerals, stored = [numeral for _, numeral in column.numerals], cells.numbers
    strays = column.objections
    if stored is None and all(n.bound for n in numerals) and len(column.distinct()) <= SHORT_SCALE:
        return f"they are bands, such as {shorten(texts[0])}"
    if stored is not None and (not (texts or strays) or (stored > np.floor(stored)).any()):
        return None
    padded = {t: n for t, n in zip(texts, numerals, strict=True) if re.match("0[0-9]", t)}
    zeros = f"some have leading zeros, as in {shorten(next(iter(padded)))}" if padded else None
    # A padded amount has a fixed number of decimals, where 01, 01.1 and 01.11 are a hierarchy.
    if len({len(numeral.fraction) for numeral in padded.values()}) > 1:
        return zeros
    if any(numeral.fraction for numeral in numerals):
        version = all(len(n.fraction) in (1, 2) for n in numerals) and _clashing_version(cells)
        return f"they count on after the point, as in {shorten(version)}" if version else None
    is_slip = strays.total() == 1 and column.count > max(SLIP, 2 * len(column.distinct()))
    wells = texts if stored is None and all(re.fullmatch("[0-9]+E[0-9]+", t) for t in texts) else []
    if lettered := wells or [*filter(_LETTERED.fullmatch, () if is_slip else strays)]:
        return f"some have letters, as in {shorten(min(lettered))}"
    grade = next((text for text in texts if re.fullmatch("[0-9]{1,2}[-+]", text)), None)
    if grade and np.nanmax(np.abs(column.readings.under(None))) <= SHORT_SCALE:
        return f"they are the steps of a short scale, as in {shorten(grade)}"
    if not all(numeral.bare for numeral in numerals):
        return None
    if zeros:
        return zeros
    long = sum(len(shape.rows) for shape, numeral in column.numerals if len(numeral.whole) > 15)
    return "they have more digits than a number keeps" if long > column.count / 2 else None
