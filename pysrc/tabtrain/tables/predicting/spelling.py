"""Cells of a CSV file that is safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

from tabtrain.core.arrays import Array
from tabtrain.tables.reading.formats import DECIMAL_MARKS
from tabtrain.tables.reading.numerals import parse_number
from tabtrain.tables.reading.words import trim_cell

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_text(cell: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run. Numbers stay as they are."""
    if cell[:1].isalnum() or not trim_cell(cell).startswith(_FORMULA_STARTS):
        return cell
    if cell[0] == "-" and cell[1:].replace(".", "", 1).isdecimal():
        return cell
    is_number = any(not math.isnan(parse_number(cell, mark)) for mark in DECIMAL_MARKS)
    return cell if is_number else f"'{cell}"


def csv_lines(rows: Iterable[Sequence[str]]) -> str:
    # Only with its own line end does the writer quote a carriage return, which would start a row.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return "".join(line[:-2] + "\n" for line in lines)


def spell_numbers(values: Array) -> list[str]:
    return [f"{value:.12g}" for value in values.tolist()]
