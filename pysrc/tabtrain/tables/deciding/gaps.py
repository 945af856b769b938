"""Which of a column's cells may be filled: the empty ones, and those that the user names."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.core.arrays import Array
from tabtrain.steps import Steps
from tabtrain.tables.parsing.normalising import trim_cell, word_key
from tabtrain.tables.parsing.scalars import cell_readings, declared_values
from tabtrain.tables.reading.values.grouping import group_cells
from tabtrain.tables.table import Column, Table
from tabtrain.words import counted, quoted

_MOST_OFFERED = 5  # spellings; past the commonest few, they are remarks and not a convention
_EMPTY_IN_PANDAS = ("<NA>", "NaT")


@dataclass(frozen=True, eq=False)
class Gaps:
    """The cells of one column that have no value."""

    name: str
    rows: Array
    """The positions in the table of those to fill."""
    named: int
    """How many of those hold a value that the user named as missing."""
    left: tuple[tuple[str, int], ...]
    """What the others say, and how many say it. The commonest comes first."""

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return tuple(
            Assumption(
                "not empty",
                f"In {quoted(self.name)}, {quoted(text)} is left in {counted(count, 'cell')}",
                "only empty cells are filled",
                Alternative(f"fill {quoted(text)} too", {"missing": text}),
            )
            for text, count in self.left[:_MOST_OFFERED]
        )


def _are_named(texts: list[str], column: Column, named: tuple[str, ...]) -> list[bool]:
    """As the reader matches them: in any case, and -999 also as -999.0."""
    keys, form = {*map(word_key, named)}, column.format
    is_measure = column.kind in ("number", "date")
    values = declared_values(replace(form, missing=named)) if is_measure else set()
    return [
        word_key(text) in keys or bool(values and values & cell_readings(text, form))
        for text in texts
    ]


def find_gaps(table: Table, column: Column) -> Steps[Gaps]:
    """A dash, an N/A or a -999 has no value, but someone typed it and may have meant something."""
    rows = np.flatnonzero(column.is_missing)
    if not len(rows):
        return Gaps(column.name, rows, 0, ())
    place = table.origin.places[table.columns.index(column)]
    cells = table.origin.cells(place, table.row_numbers[rows])
    is_wanted = ~cells.filled()
    written = np.flatnonzero(~is_wanted)
    groups = yield from group_cells(cells.take(written))
    texts = [*map(trim_cell, groups.texts)]
    in_memory = table.encoding is None and table.sheet is None and table.separator is None
    is_blank = np.array([not e or (in_memory and e in _EMPTY_IN_PANDAS) for e in texts], bool)
    is_named = np.array(_are_named(texts, column, table.named_missing), bool) & ~is_blank
    is_wanted[written] = (is_blank | is_named)[groups.codes]
    counts, left = groups.counts(), Counter[str]()
    for at in np.flatnonzero(~is_blank & ~is_named).tolist():
        left[texts[at]] += counts[at]
    named = int(is_named[groups.codes].sum())
    return Gaps(column.name, rows[is_wanted], named, tuple(left.most_common()))
