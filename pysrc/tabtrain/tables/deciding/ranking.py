"""A table's rows in the order in which to act on them, and the reasons for each."""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.files import PathLike
from tabtrain.numbers import show_figures
from tabtrain.parallel import limit_workers
from tabtrain.steps import Steps, finish
from tabtrain.tables.inspection.shapley import Why
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.batches import joined
from tabtrain.tables.predicting.inputs import match_names
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predictions_sheet import predictions_sheet
from tabtrain.tables.table import Table
from tabtrain.tables.writing.saving import save_sheet
from tabtrain.tables.writing.sheet import Labels, Sheet, Values
from tabtrain.words import clipped, counted, quoted, quoted_list

HIGHEST, LOWEST = "highest", "lowest"
_REASONS = 3  # that are put in words
_LEAST_SHARE = 0.01  # of a row's largest contribution; a smaller one is no reason
_LONGEST_VALUE = 40


def orders(model: Model) -> tuple[str, ...]:
    """What rows can be ranked by. Unless there are three classes or more, the first is usual."""
    if len(model.classes) == 2:
        return model.classes[model.positive], model.classes[1 - model.positive]
    return model.classes or (HIGHEST, LOWEST)


def chosen_order(model: Model, by: str | None) -> str:
    choices = orders(model)
    if by is None and len(choices) == 2:
        return choices[0]
    alike = [each for each in choices if by and each.casefold() == by.casefold()]
    if by in choices or alike:
        return by if by in choices else alike[0]
    problem = f"Cannot rank by {quoted(by)}." if by else "Which class is to come first?"
    raise TabtrainError(f"{problem} Choose from {quoted_list(choices)}", Option("rank_by"), ".")


def _direction(model: Model, by: str) -> int:
    return -1 if by == LOWEST and not model.classes else 1


def signed(model: Model, amount: float) -> str:
    """A contribution, in the target's units or in points of probability."""
    text = f"{100 * abs(amount):.1f}" if model.classes else show_figures(abs(amount))
    return f"−{text}" if amount < 0 else f"+{text}"


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    model: Model
    table: Table
    predictions: Predictions
    by: str
    """One of `orders`."""
    values: Array
    """For each row, that class's probability or the predicted number."""
    order: Array
    """The rows' positions in the table. Equal ones stay in the file's order."""

    @staticmethod
    def of(model: Model, table: Table, found: Predictions, by: str) -> "Ranking":
        values = found.values
        if found.probabilities is not None:
            values = found.probabilities[:, model.classes.index(by)]
        order = np.argsort(-_direction(model, by) * values, kind="stable")
        return Ranking(model, table, found, by, values, order)

    def inputs(self, rows: Array) -> dict[str, list[str]]:
        """Those rows' cells as the file spells them, by the model's name for each input."""
        inputs, table = self.model.inputs, self.table
        pairs = zip(inputs, match_names(inputs, table.names), strict=True)
        return {each.name: table.spell_column(name, rows) for each, name in pairs}

    def places(self, rows: Array) -> tuple[Labels | None, Array]:
        """Where a spreadsheet shows those rows: their sheets, if several, and their numbers."""
        hints, numbers = self.table.origin.raw.hints, self.table.row_numbers[rows]
        if not hints.placements:
            return None, numbers
        owners, names = hints.owners(numbers), [each.sheet for each in hints.placements]
        shifts = np.array([each.shift for each in hints.placements])
        return Labels(owners, names) if len({*names}) > 1 else None, numbers - shifts[owners]

    def why(self, rows: Array) -> Steps[Why]:
        """What gave those rows their places, whichever class each is predicted to be."""
        towards = self.model.classes.index(self.by) if self.model.classes else None
        return self.model.why_table_steps(self.table.take(rows), towards)

    def _reasons(self, rows: Array, why: Why) -> list[str]:
        """The inputs that do most to move each row up the list."""
        names, cells = [*why], self.inputs(rows)
        parts = np.array([*why.values()]).T
        lifts = _direction(self.model, self.by) * parts

        def reason(row: int, at: int) -> str:
            name = names[at]
            if name in cells:
                name += f" is {clipped(cells[name][row].strip(), _LONGEST_VALUE) or 'empty'}"
            return f"{name} ({signed(self.model, parts[row, at])})"

        leading = np.argsort(-lifts, axis=1, kind="stable")[:, :_REASONS].tolist()
        least = _LEAST_SHARE * np.abs(parts).max(axis=1)
        return [
            "; ".join(reason(row, at) for at in places if lifts[row, at] > least[row])
            for row, places in enumerate(leading)
        ]

    def top(
        self, count: int, *, ranges: bool = True, flags: bool = True, why: bool = True
    ) -> Steps[Sheet]:
        rows = self.order[:count]
        more: dict[str, Values] = {}
        if why:
            explained = yield from self.why(rows)
            more["reasons"] = Labels(np.arange(len(rows)), self._reasons(rows, explained))
            more |= explained.columns()
        table, found = self.table.take(rows), joined([self.predictions], rows)
        target = self.model.predictor.target
        sheet = predictions_sheet(target, table, found, ranges=ranges, flags=flags, more=more)
        sheets, numbers = self.places(rows)
        places: dict[str, Values] = {"rank": np.arange(len(rows)) + 1}
        places |= ({"file_sheet": sheets} if sheets else {}) | {"file_row": numbers}
        return replace(sheet, added={**places, **sheet.added}, is_list=True)

    def _count(self, top: int | None) -> int:
        if top is not None and not (isinstance(top, int | np.integer) and top > 0):
            raise TabtrainError(f"top must be a whole number from 1, but is {top!r}.")
        return top or self.table.rows

    def reasons(self, top: int | None = None, *, workers: int | None = None) -> list[str]:
        """For each of the first rows in `order`, the inputs that do most to move it up."""
        rows = self.order[: self._count(top)]
        with limit_workers(workers):
            return self._reasons(rows, finish(self.why(rows)))

    def save(
        self,
        path: PathLike,
        top: int | None = None,
        *,
        why: bool = False,
        force: bool = False,
        workers: int | None = None,
    ) -> None:
        """Write the list, as CSV or as an .xlsx workbook."""
        with limit_workers(workers):
            save_sheet(finish(self.top(self._count(top), why=why)), path, force=force)

    def __repr__(self) -> str:
        return f"<Ranking of {counted(self.table.rows, 'row')}, by {self.by!r}>"
