"""Cells of a CSV file that is safe to open in a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

from tabtrain.core.arrays import Array
from tabtrain.tables.reading.formats import DECIMAL_MARKS
from tabtrain.tables.reading.values.numerals import parse_number
from tabtrain.tables.reading.values.words import trim_cell

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_DOUBTFUL_CELL = re.compile(r"\0(?![^\W_]|\0|\Z|-[0-9]+\.?[0-9]*\0)")


def as_text(cell: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run. Numbers stay as they are."""
    if cell[:1].isalnum() or cell[:1] == "'" or not trim_cell(cell).startswith(_FORMULA_STARTS):
        return cell
    if cell[0] == "-" and cell[1:].replace(".", "", 1).isdecimal():
        return cell
    is_number = any(not math.isnan(parse_number(cell, mark)) for mark in DECIMAL_MARKS)
    return cell if is_number else f"'{cell}"


def as_texts(cells: list[str]) -> list[str]:
    """as_text for a column, most of which one search shows to be harmless."""
    joined = "\0" + "\0".join(cells) + "\0"
    if joined.count("\0") == len(cells) + 1 and not _DOUBTFUL_CELL.search(joined):
        return cells
    return list(map(as_text, cells))


def csv_lines(rows: Iterable[Sequence[str]]) -> str:
    # Only with its own line end does the writer quote a carriage return, which would start a row.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return "".join(line[:-2] + "\n" for line in lines)


def spell_numbers(values: Array) -> list[str]:
    return [f"{value:.12g}" for value in values.tolist()]
