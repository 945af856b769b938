"""Locale inference: each column's decimal mark or date order, from what a file and a model show."""

from collections.abc import Iterable, Iterator

import numpy as np

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.tables.cells import Cells, Indices
from tabtrain.tables.parsing.normalising import trim_cell
from tabtrain.tables.parsing.scalars import spell_value
from tabtrain.tables.reading.options import ReadOptions
from tabtrain.tables.reading.values.date_inference import is_monthly
from tabtrain.tables.reading.values.parser import Parsed
from tabtrain.tables.table import iso_date
from tabtrain.words import quoted, quoted_list

OPTIONS = {"number": "decimal", "date": "date_order"}
# Commas cannot be both separator and decimal mark, and are why semicolons are used at all.
_MARK_BY_SEPARATOR = {",": ".", " ": ".", ";": ","}
_MEANINGS = {".": "a decimal point", ",": "a decimal comma"}
_MEANINGS |= {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}
_PROOF = 0.9  # of the cells that only one convention reads; the rest are slips
_OPPOSITES = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy", "ymd": "dmy"}


def _proven(column: Parsed) -> str | None:
    """The convention that the cells agree on, but for a rare slip."""
    votes = column.readings.votes
    return next((each for each in votes if votes[each] > _PROOF * sum(votes.values())), None)


def _agreed(choices: Iterable[str | None]) -> str | None:
    made = set(choices) - {None}
    return made.pop() if len(made) == 1 else None


def _question(name: str, column: Parsed, example: str, row: int) -> Question:
    kind = column.form.kind
    spell = iso_date if kind == "date" else spell_value
    answers = [
        Alternative(f"{spell(values[row])}, with {_MEANINGS[choice]}", {OPTIONS[kind]: choice})
        for choice, values in column.readings.by_choice.items()
        if not np.isnan(values[row])
    ]
    return Question(f"In {quoted(name)}, what does {quoted(example)} mean?", answers, name)


def _date_order(column: Parsed, example: str, remembered: str | None) -> tuple[str | None, str]:
    if example.partition(" ")[0].count(".") == 2:
        return _agreed(("dmy", remembered)), "that is usual with dots"
    monthly = _agreed(o for o, days in column.readings.by_choice.items() if is_monthly(days))
    return monthly or remembered, "that makes them the first of each month"


class Conventions:
    """Chooses for one column at a time, and remembers what to tell the user."""

    def __init__(self, inferred: Iterable[object], options: ReadOptions, separator: str | None):
        columns = [each for each in inferred if isinstance(each, Parsed)]
        self.options, self.separator = options, separator
        self.said: dict[tuple[str, str, str], list[str]] = {}
        self.shown: dict[str, str | None] = {}
        self.is_foreign = False
        """Whether the file proves that it was not written as the training file was."""
        for kind, option in OPTIONS.items():
            self.shown[kind] = _agreed(_proven(c) for c in columns if c.form.kind == kind)
            known = {getattr(form, option) for form in options.formats.values()} - {None}
            self.is_foreign |= bool(known) and self.shown[kind] not in (None, *known)

    def choose(self, name: str, column: Parsed, cells: Cells) -> str | Question | None:
        form, readings = column.form, column.readings
        forced: str | None = getattr(self.options, OPTIONS[form.kind])
        remembered: str | None = None if self.is_foreign else getattr(form, OPTIONS[form.kind])
        if forced in readings.by_choice:
            return forced
        if remembered and readings.votes.get(remembered):
            return remembered
        shown = self.shown[form.kind] if self.shown[form.kind] in readings.by_choice else None
        if choice := _proven(column):
            clue = "its dates fit best so" if choice == "ymd" else ""
        elif not len(rows := readings.doubtful_rows()) or (remembered and shown):
            return remembered or shown
        else:
            example = trim_cell(cells.text(rows[0]))
            choice, clue = shown, "the other columns are written so"
            if not choice and form.kind == "date":
                choice, clue = _date_order(column, example, remembered)
            elif not choice:
                choice, clue = self._decimal_mark(column, rows, example, remembered)
            if not choice or any(readings.votes.values()):
                return _question(name, column, example, rows[0])
            clue = "" if choice == "." and "," not in example else clue
        if choice != remembered and (clue or choice != "."):
            self.said.setdefault((form.kind, choice, clue), []).append(name)
        return choice

    def _decimal_mark(
        self, column: Parsed, rows: Indices, example: str, remembered: str | None
    ) -> tuple[str | None, str]:
        usual, clue = _MARK_BY_SEPARATOR.get(self.separator or ""), "the file's separator says so"
        if column.form.edition < 3 and remembered == "." and self.separator:
            remembered = None  # it was stored for workbooks too, which show no mark
        if usual == (remembered or "."):
            return usual, clue
        readings = column.readings.by_choice.items()
        if fit := _agreed(m for m, values in readings if column.form.fits(np.median(values[rows]))):
            return fit, "only then are they of the size seen in training"
        # Points turn up beside any separator, so they speak against nothing but a point.
        return _agreed((usual if "," in example or remembered == "." else None, remembered)), clue

    def notes(self) -> Iterator[str]:
        for (kind, choice, clue), names in self.said.items():
            read = f"{kind.title()}s in {quoted_list(names)} are read with {_MEANINGS[choice]}"
            other = _OPPOSITES[choice]
            change = Alternative(f"read them with {_MEANINGS[other]}", {OPTIONS[kind]: other})
            yield Assumption(OPTIONS[kind], read, clue, change) if clue else f"{read}."
