"""Types every column, settling decimal marks and date orders from the whole table's clues."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tabtrain.assumptions import Alternative, Question
from tabtrain.errors import Note, Option
from tabtrain.steps import Steps, finish, within
from tabtrain.tables.reading.cells import Cells, Clues, Floats
from tabtrain.tables.reading.formats import EDITION, ColumnFormat, shorten
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.kinds import NotMeasured, measure
from tabtrain.tables.reading.values.levels import absences_among_numbers, read_levels
from tabtrain.tables.reading.values.measures import Measured, is_plainly_words
from tabtrain.tables.reading.values.sentinels import without_sentinels
from tabtrain.tables.reading.values.single import declared_values, spell_value
from tabtrain.tables.reading.values.words import MISSING_WORDS, trim_cell, word_key
from tabtrain.tables.table import Column, iso_date, no_such_column

# Commas cannot be both separator and decimal mark, and are why semicolons are used at all.
_MARK_BY_SEPARATOR = {",": ".", " ": ".", ";": ","}
_MEANINGS = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
    "ymd": "the year first",
}


def _winner(votes: dict[str, int]) -> str | None:
    """The convention that the cells agree on, but for a rare slip."""
    best = max(votes, key=lambda choice: votes[choice], default=None)
    return best if best and votes[best] > 0.9 * sum(votes.values()) else None


def _agreed(choices: Iterable[str | None]) -> str | None:
    made = set(choices) - {None}
    return made.pop() if len(made) == 1 else None


def _is_monthly(days: Floats) -> bool:
    """Whether the dates are the first of each month, unbroken for more than a year."""
    dates = np.unique(days[~np.isnan(days)]).astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    steps = np.diff(months).astype(np.int64)
    return len(dates) > 12 and bool((months == dates).all() and (steps == 1).all())


def _last_clue(column: Measured, example: str, separator: str | None) -> tuple[str | None, str]:
    if column.form.kind == "number":
        if separator == ";" and "," not in example:
            return None, ""  # plenty of files have both semicolons and decimal points
        return _MARK_BY_SEPARATOR.get(separator or ""), "as the file's separator suggests"
    if example.partition(" ")[0].count(".") == 2:
        return "dmy", "as is usual with dots"
    monthly = (order for order, days in column.readings.by_choice.items() if _is_monthly(days))
    return _agreed(monthly), "which makes them the first of each month"


def _ambiguity(name: str, column: Measured, example: str, row: int) -> Question:
    is_date = column.form.kind == "date"
    option, spell = ("date_order", iso_date) if is_date else ("decimal", spell_value)
    answers = [
        Alternative(f"{spell(float(values[row]))}, with {_MEANINGS[choice]}", {option: choice})
        for choice, values in column.readings.by_choice.items()
        if not np.isnan(values[row])
    ]
    return Question(f"In {shorten(name)}, what does {shorten(example)} mean?", answers, name)


class _Conventions:
    """Chooses for one column at a time, and remembers what to tell the user."""

    def __init__(self, columns: list[Measured], options: ReadOptions, separator: str | None):
        self.options, self.separator = options, separator
        self.elsewhere = {
            kind: _agreed(_winner(c.readings.votes) for c in columns if c.form.kind == kind)
            for kind in ("number", "date")
        }
        self.said: dict[tuple[str, str, str], list[str]] = {}

    def choose(self, name: str, column: Measured, cells: Cells) -> str | Question | None:
        form, votes = column.form, column.readings.votes
        is_date = form.kind == "date"
        forced = self.options.date_order if is_date else self.options.decimal
        remembered = form.date_order if is_date else form.decimal
        forced, remembered = (
            c if c in column.readings.by_choice else None for c in (forced, remembered)
        )
        own = _winner(votes)
        if remembered and (votes.get(remembered) or remembered == "ymd"):
            own = None
        if choice := forced or own or remembered:
            if choice == own != "." and not forced:
                self._say(name, column, choice, "")
            return choice
        row = column.readings.first_doubtful_row()
        choice = self.elsewhere[form.kind]
        if row is None:
            if is_date or choice:
                return choice
            return "." if self.separator == "," or cells.numbers is not None else None
        example, reason = trim_cell(cells.text(row)), "as in the other columns"
        if choice is None:
            choice, reason = _last_clue(column, example, self.separator)
        if choice is None or any(votes.values()):
            return _ambiguity(name, column, example, row)
        if choice != "." or "," in example:
            self._say(name, column, choice, f", {reason}")
        return choice

    def _say(self, name: str, column: Measured, choice: str, reason: str) -> None:
        self.said.setdefault((column.form.kind, choice, reason), []).append(name)

    def notes(self) -> Iterator[str]:
        for (kind, choice, reason), names in self.said.items():
            note = (
                f"{kind.title()}s in {list_names(names)} are read with {_MEANINGS[choice]}{reason}."
            )
            option = Option("date_order" if kind == "date" else "decimal")
            yield Note(note, " You can change that", option, ".") if reason else note


def list_names(names: list[str]) -> str:
    shown = [shorten(name) for name in names[:3]]
    if len(names) > 3:
        shown.append(f"{len(names) - 3:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _complete(name: str, column: Measured, choice: Any, notes: list[str]) -> Column:
    if column.form.kind == "date":
        form = replace(column.form, date_order=choice, decimal=None)
    else:
        form = replace(column.form, decimal=choice, date_order=None)
    values = column.readings.under(choice)
    for declared in declared_values(form):
        values[values == declared] = np.nan
    notes += [Note(f"Column {shorten(name)} ", remark, ".") for remark in column.remarks]
    if count := len(column.stray_rows):
        what = "1 cell is" if count == 1 else f"{count:,} cells are"
        kind = "time" if form.clock else form.kind
        notes.append(
            f"In {shorten(name)}, {what} not a {kind} and read as missing, "
            f"such as {shorten(column.stray_example or '')}."
        )
    return Column(name, form, values, (), column.stray_rows.astype(np.intp), column.stray_example)


def _type_column(
    name: str, cells: Cells, options: ReadOptions, clues: Clues, notes: list[str]
) -> Steps[Column | Measured]:
    earlier = options.formats.get(name)
    known = options.kinds.get(name, earlier.kind if earlier else None)
    remembered = earlier is not None and earlier.kind == known
    form = earlier if earlier and remembered else ColumnFormat(known or "category", edition=EDITION)
    form = replace(form, missing=tuple(dict.fromkeys((*form.missing, *options.missing))))
    verdict, done = NotMeasured(), 0.0
    if known in ("number", "date") or not (known or is_plainly_words(cells, form)):
        ordered, done = (
            replace(form, date_order="ymd") if options.date_order == "ymd" else form,
            0.8,
        )
        result = yield from within(measure(name, cells, ordered, known, remembered, clues), 0, done)
        if isinstance(result, Measured):
            return result
        verdict = result
        if verdict.remark:
            notes.append(Note(f"Column {shorten(name)} ", verdict.remark, "."))
    kept = MISSING_WORDS.intersection(map(word_key, options.not_missing)) - {"", *form.kept}
    form = replace(form, kept=(*form.kept, *sorted(kept)))
    absences = None if remembered else clues.absences
    steps = read_levels(name, cells, form, notes, known is None, absences, verdict.codes)
    return (yield from within(steps, done, 1))


def type_columns(
    named: dict[str, Cells], options: ReadOptions, clues: Clues, notes: list[str]
) -> Steps[tuple[list[Column], list[Question]]]:
    for name in options.kinds:
        if name not in named:
            raise no_such_column(name, list(named))
    clues = replace(clues, absences=absences_among_numbers(named.values()))
    drafts: dict[str, Column | Measured] = {}
    for index, (name, cells) in enumerate(named.items()):
        steps = _type_column(name, cells, options, clues, notes)
        drafts[name] = yield from within(steps, index / len(named), (index + 1) / len(named))

    measured = [draft for draft in drafts.values() if isinstance(draft, Measured)]
    conventions = _Conventions(measured, options, clues.separator)
    del measured
    columns, ambiguities = [], []
    for name, cells in named.items():
        draft = drafts.pop(name)
        if isinstance(draft, Measured):
            choice = conventions.choose(name, draft, cells)
            if isinstance(choice, Question):
                ambiguities.append(choice)
                notes.append(choice)
                form = ColumnFormat("text", missing=draft.form.missing)
                draft = finish(read_levels(name, cells, form, []))
            else:
                draft = _complete(name, draft, choice, notes)
        columns.append(draft)
        yield 1.0
    notes += conventions.notes()
    return without_sentinels(columns, options, notes), ambiguities
