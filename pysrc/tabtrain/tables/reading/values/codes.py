"""Cells that parse as numbers, but would lose something by it: postcodes, versions and grades."""

import re
from collections import Counter

import numpy as np

from tabtrain.tables.reading.cells import Cells
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.values.measures import NumeralShape
from tabtrain.tables.reading.values.words import trim_cell

_CELLS_EXAMINED = 2000
_VERSION = re.compile(r"([0-9]+)\.(0|[1-9][0-9]?)")
_VERSION_NAME = re.compile(r"(?i)version|release|(?<![a-z])(?:ver|rev|section|chapter)(?![a-z])")


def _clashing_version(name: str, cells: Cells) -> str | None:
    """2.10 beside both 2.1 and 2.9 or 2.11 counts on from them, where 2.50 beside 2.5 does not."""
    texts = Counter(filter(None, map(trim_cell, cells.take(slice(_CELLS_EXAMINED)).texts())))
    matches = [_VERSION.fullmatch(text) for text in texts if text[:1].isdigit()]
    if not all(matches):
        return None
    versions = {(match[1], int(match[2])) for match in matches if match}
    repeated = len(texts) <= texts.total() / 2
    for major, minor in sorted(versions):
        counts_on = repeated and {(major, minor - 1), (major, minor + 1)} & versions
        clashes = counts_on and (major, minor // 10) in versions
        if minor and minor % 10 == 0 and (clashes or _VERSION_NAME.search(name)):
            return f"{major}.{minor}"
    return None


def why_codes(name: str, found: list[NumeralShape], cells: Cells, strays: list[str]) -> str | None:
    """What shows that the cells name something rather than measure it, if anything does."""
    if not found:
        return None
    examples = [trim_cell(shape.example) for shape, _ in found]
    numerals = [next(iter(by_mark.values())) for _, by_mark in found]
    if wells := [text for text in examples if re.fullmatch("[0-9]+E[0-9]+", text)]:
        siblings = any(re.fullmatch("[0-9]+[A-Z][0-9]+", text) for text in strays)
        if siblings or (len(wells) == len(examples) and cells.numbers is None):
            return f"has letters between digits, as in {shorten(wells[0])}"
    stored = np.empty(0) if cells.numbers is None else cells.numbers[np.isfinite(cells.numbers)]
    if (stored % 1).any():
        return None
    if all(re.fullmatch("[0-9]{1,2}-?", text) for text in examples):
        grade = next((text for text in examples if text.endswith("-")), None)
        if grade and len(set(cells.take(slice(_CELLS_EXAMINED)).texts())) <= 20:
            return f"has a minus after the digit, as in {shorten(grade)}"
    if all(len(numeral.fraction) in (1, 2) for numeral in numerals):
        version = _clashing_version(name, cells)
        return version and f"counts on after the point, as in {shorten(version)}"
    if not all(numeral.bare for numeral in numerals):
        return None
    if padded := [text for text in examples if text[0] == "0" and len(text) > 1]:
        return f"has leading zeros, as in {shorten(padded[0])}"
    long = sum(len(shape.rows) for shape, _ in found if len(trim_cell(shape.example)) > 15)
    if long > sum(len(shape.rows) for shape, _ in found) / 2:
        return "has more digits than a number keeps"
    return None
