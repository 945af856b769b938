"""The rows of the file that was last predicted, in order, and the reasons for the chosen one."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.numbers import parse_number
from tabtrain.protocol.panels import Panel, Prose
from tabtrain.routes.table.engine.one_row import why_panels
from tabtrain.routes.table.messages import RankedLine, RankedPage, ShowRanked
from tabtrain.steps import Steps
from tabtrain.tables.deciding.ranking import Ranking, orders
from tabtrain.tables.deciding.surprises import show_value
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.inputs import match_names
from tabtrain.tables.table import Table
from tabtrain.words import clipped, counted, some_of

_ROWS_A_PAGE, _USUAL_LENGTH = 10, 100
_NAMING_COLUMNS, _COLUMNS, _LONGEST_CELL = 2, 5, 24


def _shown_columns(model: Model, table: Table) -> list[str]:
    """First some that the model does not use, which may say who a row is. Then its main inputs."""
    inputs = (each.name for each in model.inputs)
    own = dict(zip(inputs, match_names(model.inputs, table.names), strict=True))
    unused = {*table.names} - {*own.values(), model.target}
    naming = [e.name for e in table.columns if e.name in unused and e.missing < table.rows / 2]
    leading = [own[name] for name in dict.fromkeys([*model.importance, *own]) if name in own]
    return [*naming[:_NAMING_COLUMNS], *leading][:_COLUMNS]


def _holding(table: Table, wanted: str) -> Array:
    """Marks the rows in which a cell contains this text, or is this number."""
    found, number = np.zeros(table.rows, bool), parse_number(wanted)
    for column in table.columns:
        if column.levels:
            has_it = [wanted in level.casefold() for level in column.levels]
            found |= np.array([*has_it, False])[column.values]
        elif column.kind == "number":
            found |= column.values == number
    return found


def _places(ranking: Ranking, rows: Array) -> list[str]:
    sheets, numbers = ranking.places(rows)
    names = [f" of {sheets.texts[at]}" for at in sheets.codes] if sheets else [""] * len(rows)
    return [f"{number:,}{name}" for number, name in zip(numbers.tolist(), names, strict=True)]


class RankedList:
    def __init__(self) -> None:
        self.ranking: Ranking | None = None
        self.panels: dict[str, Panel] = {}
        self._file, self._serial = "", 0

    def keep_if_of(self, model: Model | None) -> None:
        if self.ranking and self.ranking.model is not model:
            self.forget()

    def forget(self) -> None:
        self.ranking, self.panels = None, {}

    def begin(self, ranking: Ranking, file: str) -> Steps[None]:
        self.ranking, self._file, self._serial = ranking, file, self._serial + 1
        return self.show(ShowRanked())

    def show(self, query: ShowRanked) -> Steps[None]:
        """The last row's reasons stay until the next are ready, so that they do not flicker."""
        if not (ranking := self.ranking):
            return
        model, table = ranking.model, ranking.table
        if query.by != ranking.by and query.by in orders(model):
            ranking = self.ranking = Ranking.of(model, table, ranking.predictions, query.by)
        places = np.arange(table.rows)
        if wanted := query.find.strip().casefold():
            places = np.flatnonzero(_holding(table, wanted)[ranking.order])
        page = self.panels["ranked"] = self._page(ranking, places, query)
        if not page.lines:
            self.panels = {"ranked": page}
            return
        reasons = yield from _reasons(ranking, page.chosen)
        if self.panels.get("ranked") is page:  # or another has been asked for meanwhile
            self.panels = {"ranked": page, **reasons}

    def _page(self, ranking: Ranking, places: Array, query: ShowRanked) -> RankedPage:
        model, table = ranking.model, ranking.table
        pages = max(-(-len(places) // _ROWS_A_PAGE), 1)
        number = min(query.page, pages - 1)
        start = number * _ROWS_A_PAGE
        shown = places[start : start + _ROWS_A_PAGE]
        rows, ranks, names = (
            ranking.order[shown],
            (shown + 1).tolist(),
            _shown_columns(model, table),
        )
        if model.classes:
            heading = f"Chance of {clipped(ranking.by, _LONGEST_CELL)}"
            answers = [f"{each:.1%}" for each in ranking.values[rows]]
        else:
            heading = f"Predicted {clipped(model.target, _LONGEST_CELL)}"
            answers = [show_value(model.predictor.target, each) for each in ranking.values[rows]]
        numbers = _places(ranking, rows)
        columns = [answers, numbers, *(table.spell_column(name, rows) for name in names)]
        lines = [
            RankedLine(rank, [clipped(cell, _LONGEST_CELL) for cell in cells])
            for rank, *cells in zip(ranks, *columns, strict=True)
        ]
        caption = f"{start + 1:,} to {start + len(lines):,} of {len(places):,}"
        spelled = "Chance of {}" if model.classes else "The {} first"
        return RankedPage(
            number,
            pages,
            caption if lines else "No row matches.",
            serial=self._serial,
            title=f"{counted(table.rows, 'row')} of {clipped(self._file)}, ranked",
            file=self._file,
            orders={each: spelled.format(clipped(each, 40)) for each in orders(model)},
            by=ranking.by,
            headings=[heading, "Row", *(clipped(name, _LONGEST_CELL) for name in names)],
            lines=lines,
            chosen=query.rank if query.rank in ranks else min(ranks, default=0),
            length=min(model.recipe.budget_count or _USUAL_LENGTH, table.rows),
        )


def _reasons(ranking: Ranking, rank: int) -> Steps[dict[str, Panel]]:
    model, rows = ranking.model, ranking.order[rank - 1 : rank]
    why = (yield from ranking.why(rows)).row(0) if model.can_explain else None
    cells = {name: texts[0].strip() for name, texts in ranking.inputs(rows).items()}
    panels = why_panels(model, cells, why)
    said = [f"Rank {rank:,} is row {_places(ranking, rows)[0]} in the file."]
    if doubts := ranking.predictions.notes(rows[0]):
        said.append(f"Trust it less: {some_of(doubts, 5)}.")
    return {"ranked_row": Prose(" ".join(said))} | {f"ranked_{k}": e for k, e in panels.items()}
