"""Types every column: numbers and dates first, since they show how the file is written."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tabtrain.assumptions import Assumption, Question
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.cells import Cells, FileHints
from tabtrain.tables.parsing.formats import EDITION, ColumnFormat, magnitude
from tabtrain.tables.parsing.normalising import MISSING_WORDS, NO_VALUE_WORDS, word_key
from tabtrain.tables.parsing.scalars import declared_values
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.categories import read_levels
from tabtrain.tables.reading.values.conventions import Conventions
from tabtrain.tables.reading.values.grouping import group_cells
from tabtrain.tables.reading.values.notes import column_note
from tabtrain.tables.reading.values.parser import Parsed, Parser, is_plainly_text
from tabtrain.tables.reading.values.sentinels import without_sentinels
from tabtrain.tables.reading.values.type_inference import infer_type
from tabtrain.tables.table import Column, no_such_column
from tabtrain.words import quoted, quoted_list


def _missing_notes(name: str, column: Parsed, remembered: bool) -> Iterator[str]:
    kind = "time" if column.form.clock else column.form.kind
    why = "" if remembered else f"the other cells are {kind}s"
    if count := len(column.stray_rows):
        what = "1 cell is" if count == 1 else f"{count:,} cells are"
        such = f"such as {quoted(column.stray_example or '')}"
        yield column_note(name, f"{what} not a {kind} and read as missing, {such}", why, "strays")
    unnamed = NO_VALUE_WORDS - {*map(word_key, column.form.missing)}
    if words := sorted(word for word in column.na_values if word.lower() in unnamed):
        yield column_note(name, f"{quoted_list(words)} is read as missing", why, "missing")


def _as_column(name: str, column: Parsed, choice: Any) -> Column:
    decimal, order = (None, choice) if column.form.kind == "date" else (choice, None)
    form = replace(column.form, decimal=decimal, date_order=order)
    values = column.readings.under(choice)
    for declared in declared_values(form):
        values[values == declared] = np.nan
    return Column(name, form, values, (), column.stray_rows.astype(np.intp), column.stray_example)


def _with_magnitudes(column: Column) -> Column:
    if column.kind != "number" or np.isnan(low := np.fmin.reduce(column.values)):
        return column
    high = np.fmax.reduce(column.values)
    ends = magnitude(max(low, -high, 0)), magnitude(max(-low, high))
    return replace(column, format=replace(column.format, magnitudes=ends))


@staged
def type_columns(
    named: dict[str, Cells], options: ReadOptions, hints: FileHints, notes: list[str]
) -> Steps[tuple[list[Column], list[Question]]]:
    if absent := options.kinds.keys() - named:
        raise no_such_column(min(absent), list(named))
    known = options.kinds.keys() | options.formats.keys()
    models = {n: f for n, f in options.formats.items() if options.kinds.get(n, f.kind) == f.kind}
    forms, inferred, groups, share = {}, {}, {}, 1 / 3 / len(named)
    for name, cells in named.items():
        form = models.get(name, ColumnFormat(options.kinds.get(name, "category"), edition=EDITION))
        missing = tuple(dict.fromkeys((*form.missing, *options.missing)))
        forms[name] = form = replace(form, missing=missing)
        if form.kind in ("number", "date") or not (name in known or is_plainly_text(cells, form)):
            form = replace(form, date_order="ymd") if options.date_order == "ymd" else form
            inferring = infer_type(Parser(name, cells, hints, name in models), form, name in known)
            inferred[name] = yield from stage("Reading numbers and dates", 3 * share, inferring)
        if not isinstance(inferred.get(name), Parsed):  # now, before later columns fill the memory
            groups[name] = yield from stage("Grouping words", 2 * share, group_cells(cells))

    conventions = Conventions(inferred.values(), options, hints.separator)
    na_values = {word for e in inferred.values() if isinstance(e, Parsed) for word in e.na_values}
    columns, questions = [], []
    for name, cells in named.items():
        parsed, form, is_open = inferred.pop(name, None), forms[name], name not in known
        yield 0.0
        if isinstance(parsed, Parsed):
            if not isinstance(choice := conventions.choose(name, parsed, cells), Question):
                notes += [*parsed.notes, *_missing_notes(name, parsed, name in models)]
                columns.append(_as_column(name, parsed, choice))
                continue
            questions.append(choice)
            groups[name] = yield from group_cells(cells)
            form, is_open = ColumnFormat("text", missing=form.missing), False
        elif parsed:
            notes.append(parsed)
        kept = MISSING_WORDS.intersection(map(word_key, options.not_missing)) - {"", *form.kept}
        form = replace(form, kept=(*form.kept, *sorted(kept)))
        codes = isinstance(parsed, Assumption) and parsed.topic == "codes"
        learned = None if name in models else na_values
        reading = read_levels(name, groups.pop(name), form, notes, is_open, learned, codes)
        columns.append((yield from stage("Reading categories", share, reading)))
    yield 1.0
    notes += [*questions, *conventions.notes()]
    columns = without_sentinels(columns, options, notes)
    return [c if c.name in models else _with_magnitudes(c) for c in columns], questions
