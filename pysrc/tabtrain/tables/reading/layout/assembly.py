"""From a layout to a table: its totals, the user's own choices, and a record of each skip."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from tabtrain.assumptions import Alternative, AmbiguousError, Assumption, Question
from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.cells import Indices, RawRows
from tabtrain.tables.limits import check_shape
from tabtrain.tables.origin import Origin, SkippedRow, spell_rows, spell_spans
from tabtrain.tables.parsing.formats import DECIMAL_MARKS
from tabtrain.tables.reading.layout.headers import distinct_names
from tabtrain.tables.reading.layout.non_data_rows import HEADING, REMARK, REPEAT, SHIFTED
from tabtrain.tables.reading.layout.row_profile import COLUMNS_EXAMINED
from tabtrain.tables.reading.layout.table_detection import Layout, compact, row_choices
from tabtrain.tables.reading.layout.totals import find_totals
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.columns import type_columns
from tabtrain.tables.table import Table
from tabtrain.words import counted, quoted, quoted_list

_ABOVE, _ELSEWHERE = "above the table", "part of another table"
_TOTAL, _MARKED, _CHOSEN = "a total", "a total row", "your choice"
_EVIDENCE = {
    _ABOVE: ("header", "the table's names and values begin further down"),
    _ELSEWHERE: ("other table", "the columns have other names there"),
    _TOTAL: ("total", "the numbers are worked out from other rows"),
    _MARKED: ("total", "the workbook marks it as its table's"),
    HEADING: ("heading", "the columns hold nothing like it further down"),
    REPEAT: ("heading", "the cells are the columns' names"),
    SHIFTED: ("shifted row", "the cells fit the columns only when moved sideways"),
    REMARK: ("remark", "the cells are unlike the rest of their columns"),
}


def table_of(
    spelled: list[str], origin: Origin, rows: Indices, options: ReadOptions, notes: list[str]
) -> Steps[Table]:
    """Types these of the raw rows. `spelled` has a name for each raw column."""
    raw, notes = origin.raw, list(notes)
    check_shape(len(rows), len(origin.places))
    names, renamed = distinct_names(spelled, options)
    if renamed:
        notes.append(f"Repeated names are numbered: {quoted_list(renamed)}.")
    chosen = compact(rows)
    named = {names[place]: raw.columns[place].take(chosen) for place in origin.places}
    columns, ambiguities = yield from type_columns(named, options, raw.hints, notes)
    return Table(
        columns=tuple(columns),
        row_numbers=raw.row_numbers[chosen],
        origin=origin,
        notes=tuple(notes),
        ambiguities=tuple(ambiguities),
        separator=raw.hints.separator,
        named_missing=tuple(options.missing),
    )


def settled(table: Table, options: ReadOptions) -> Table:
    """The table, with any questions among its notes. It is refused while one blocks its use."""
    asked = dict.fromkeys(n for n in (*table.ambiguities, *table.notes) if isinstance(n, Question))
    # A model needs only its own columns, so another column's doubt does not stop it.
    blocking = [e for e in asked if not options.formats or e.column in (None, *options.formats)]
    if blocking and not options.allow_ambiguous:
        raise AmbiguousError(blocking)
    return replace(table, ambiguities=(*asked,))


def _cited(raw: RawRows, rows: list[int]) -> str:
    cells = (column.text(rows[0]).strip() for column in raw.columns[:COLUMNS_EXAMINED])
    first = quoted(" ".join(text for text, _ in groupby(filter(None, cells))))
    return f"{first} and so on" if len(rows) > 1 else first


def _skip_note(layout: Layout, rows: list[int], reason: str) -> str:
    raw, numbers = layout.raw, layout.raw.row_numbers[rows].tolist()
    decision = f"Skipped {spell_rows(numbers)}, {reason}: {_cited(raw, rows)}"
    if reason == _CHOSEN:
        return f"{decision}."
    changes = []
    if reason != _ABOVE or not len(layout.header):
        label = "keep them" if len(rows) > 1 else "keep it"
        changes.append(Alternative(label, {"keep_rows": spell_spans(numbers)}))
    if reason in (_ABOVE, _ELSEWHERE, HEADING):
        filled = np.sum([column.take(np.array(rows)).filled() for column in raw.columns], 0)
        fullest = numbers[filled.argmax()]
        changes.append(Alternative(f"take names from row {fullest}", {"header_row": fullest}))
    topic, evidence = _EVIDENCE[reason]
    return Assumption(topic, decision, evidence, *changes)


def _skipped(
    layout: Layout, rows: Indices, reasons: dict[int, str]
) -> tuple[tuple[SkippedRow, ...], list[str]]:
    """Every raw row that is neither header nor data, and a note for each reason."""
    header, numbers = layout.header, layout.raw.row_numbers
    top = header[0] if len(header) else rows[0]
    is_skipped = np.ones(len(numbers), bool)
    is_skipped[header] = is_skipped[compact(rows)] = False
    skipped, by_reason = [], dict[str, list[int]]()
    for row in np.flatnonzero(is_skipped).tolist():
        reason = reasons.get(row, _ABOVE if row < top else _ELSEWHERE)
        skipped.append(SkippedRow(int(numbers[row]), reason))
        by_reason.setdefault(reason, []).append(row)
    notes = [_skip_note(layout, some, reason) for reason, some in by_reason.items()]
    if empty := int(numbers[rows[-1]] - numbers[top] - (rows[-1] - top)):
        notes.append(f"Skipped {counted(empty, 'empty row')} among the data.")
    return tuple(skipped), notes


def _marked_totals(layout: Layout) -> Indices:
    hints, marked = layout.raw.hints, layout.rows[:0]
    for at, each in enumerate(hints.placements):
        if each.totals:
            numbers = layout.raw.row_numbers[layout.rows]
            is_total = (hints.owners(numbers) == at) & np.isin(numbers - each.shift, each.totals)
            marked = np.append(marked, layout.rows[is_total])
    return marked


@staged
def assemble(layout: Layout, options: ReadOptions, notes: list[str]) -> Steps[Table]:
    if 0 < len(marked := _marked_totals(layout)) < len(layout.rows):
        reasons = layout.reasons | dict.fromkeys(marked.tolist(), _MARKED)
        layout = replace(layout, rows=np.setdiff1d(layout.rows, marked), reasons=reasons)
    raw, numbers = layout.raw, layout.raw.row_numbers
    skips, keeps = (np.flatnonzero(row_choices(numbers, options) == each) for each in (-1, 1))
    keeps = keeps[keeps > layout.header.max(initial=-1)]
    last_row = max(min(options.last_row or numbers[-1], numbers[-1]), numbers[keeps].max(initial=0))
    origin = Origin(raw, layout.places, (*numbers[layout.header].tolist(),), (), int(last_row))

    def typed(rows: Indices, options: ReadOptions = options) -> Steps[Table]:
        if not (len(rows) and layout.places):  # an unnamed column is there only by its rows
            raise TabtrainError("Every row is skipped. Skip fewer", Option("skip_rows"), ".")
        return table_of(layout.spelled, origin, rows, options, [])

    # A total may count rows that the user skips, and its decimal mark may be in doubt.
    table = yield from stage("Reading the columns", 1, typed(layout.rows))
    totals, doubtful = yield from find_totals(table)
    for mark in DECIMAL_MARKS if any(e.option == "decimal" for e in table.ambiguities) else ():
        reread = yield from typed(layout.rows, replace(options, decimal=mark))
        totals = np.append(totals, (yield from find_totals(reread))[0])
    rows, totals, doubtful = layout.rows, layout.rows[totals], layout.rows[doubtful]
    if len(totals) or len(skips) or len(keeps):
        rows = np.union1d(np.setdiff1d(rows, np.append(totals, skips)), keeps)
        table = yield from typed(rows)
    reasons = layout.reasons | dict.fromkeys(totals.tolist(), _TOTAL)
    skipped, said = _skipped(layout, rows, reasons | dict.fromkeys(skips.tolist(), _CHOSEN))
    if doubts := np.setdiff1d(doubtful, [*totals, *keeps, *skips]).tolist():
        spans, left = spell_spans(numbers[doubts].tolist(), exactly=True), len(rows) - len(doubts)
        where = f"{spell_rows(numbers[doubts].tolist())} ({_cited(raw, doubts)})"
        text = f"The numbers do not settle whether there is a total in {where}."
        skip = Alternative(f"a total, which leaves {left:,} rows", {"skip_rows": spans})
        keep = Alternative(f"data, which makes {len(rows):,} rows", {"keep_rows": spans})
        said.append(Question(text, [skip, keep]))
    origin, has_header = replace(origin, skipped=skipped), len(layout.header) > 0
    all_notes = (*notes, *layout.notes, *said, *table.notes)
    return settled(replace(table, origin=origin, notes=all_notes, has_header=has_header), options)
