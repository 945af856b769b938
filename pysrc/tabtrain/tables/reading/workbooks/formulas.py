"""Which of a table's columns an xlsx sheet computes from which others, within a row."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tabtrain.tables.parsing.normalising import name_key
from tabtrain.tables.table import Column, Table
from tabtrain.tables.writing.editing.markup import attribute, column_of
from tabtrain.tables.writing.editing.package import UNEDITABLE, Package

_SAMPLE_BYTES = 2**18  # a column's formula is copied down, so its first rows show it
_CELL = re.compile(rb'<c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,7})"[^<>]*+>(?:(<f\b[^<>]*+>)([^<]*+))?')
_CORNER = r"(\$?)([A-Z]{1,3})(\$?[0-9]+)"
# Quoted text comes first, so that nothing in it is taken for a cell.
_REFERENCE = re.compile(
    r""""[^"]*+"|'[^']*+'|\[#This Row\],\[([^\[\]]*+)\](?::\[([^\[\]]*+)\])?|\[[^\[\]]*+\]"""
    rf"|(?<![\w.!:$]){_CORNER}(?::{_CORNER})?(?![\w(!])"
)


class _Formula(NamedTuple):
    """With the cell that it is written for. Others may share it."""

    text: str
    row: int
    column: int


def _column_formulas(xml: bytes, rows: set[int]) -> dict[int, _Formula]:
    """For each column in which most of those rows' cells hold a formula, the last one."""
    last, shared, lead = dict[int, _Formula](), dict[str, _Formula](), Counter[int]()
    for letters, number, tag, text in _CELL.findall(xml):
        row, column = int(number), column_of(letters.decode())
        formula = _Formula(html.unescape(text.decode(errors="replace")), row, column)
        if b"shared" in tag:
            formula = shared.setdefault(attribute(tag, "si"), formula)
        if row in rows:
            lead[column] += 1 if tag else -1
            last |= {column: formula} if formula.text else {}
    return {column: formula for column, formula in last.items() if lead[column] > 0}


def _spans(formula: _Formula, column: int, named: Mapping[str, int]) -> Iterator[list[int]]:
    """The first and last column of each reference to the formula's own row."""
    for first, last, *parts in _REFERENCE.findall(formula.text):
        corners = [each for each in (parts[:3], parts[3:]) if each[1]]
        if any(row == str(formula.row) for _, _, row in corners):
            moved = column - formula.column
            yield [column_of(letters) + (0 if fixed else moved) for fixed, letters, _ in corners]
        elif ends := [named[key] for e in (first, last) if e and (key := name_key(e)) in named]:
            yield ends


def with_sources(table: Table, data: bytes) -> tuple[Column, ...]:
    """The table's columns, each with its `sources`. Of stacked tables, the first decides."""
    placement, formulas = table.origin.raw.hints.placements[0], {}
    with suppress(*UNEDITABLE):  # such as xls
        package = Package(data)
        xml = package.read(package.sheet(placement.sheet)[1], _SAMPLE_BYTES)
        formulas = _column_formulas(xml, {*table.row_numbers[:_SAMPLE_BYTES].tolist()})
    places = [placement.columns[place] for place in table.origin.places]
    named = dict(zip(map(name_key, table.names), places, strict=True))
    uses = dict.fromkeys(formulas.keys() & places, 0)  # a bit for each of the sheet's columns
    for column in uses:
        for ends in _spans(formulas[column], column, named):
            uses[column] |= (2 << max(*ends, 0)) - (1 << max(min(ends), 0))
    for step in uses:  # Warshall's transitive closure
        uses |= {at: bits | uses[step] for at, bits in uses.items() if bits >> step & 1}

    def sources(bits: int) -> frozenset[str]:
        return frozenset(e for e, at in zip(table.names, places, strict=True) if bits >> at & 1)

    return tuple(
        replace(column, sources=sources(uses[at])) if at in uses else column
        for column, at in zip(table.columns, places, strict=True)
    )
