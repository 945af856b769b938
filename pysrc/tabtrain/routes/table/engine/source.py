"""A table that has been read, and how the page describes it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabtrain.protocol.panels import Grid
from tabtrain.routes.table.engine.transfer import Upload
from tabtrain.routes.table.engine.words import clipped, counted, figure, for_page, some_of
from tabtrain.routes.table.messages import (
    COLUMNS_A_PAGE,
    ColumnCard,
    ColumnPage,
    Question,
    TableCard,
)
from tabtrain.steps import Steps, within
from tabtrain.tables.preview import Role, histogram, role
from tabtrain.tables.reading import ReadOptions, read_table_steps
from tabtrain.tables.reading.text.dialect import SEPARATORS
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Column, Table, iso_date

_ANSWER_NAME = re.compile(
    r"target|label|class|species|outcome|diagnosis|survived|profit|.*(price|value)", re.IGNORECASE
)
_CHOICES = {
    ".": "point",
    ",": "comma",
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
}
_FIRST_ROWS, _FIRST_COLUMNS = 5, 20


@dataclass(frozen=True, eq=False)
class Source:
    table: Table
    reading: dict[str, Any]  # the arguments of ReadOptions that the user gave
    card: TableCard
    columns: Sequence[ColumnCard]
    first_rows: Grid
    usual_roles: Sequence[Role]  # before the user chooses anything

    def roles(self, recipe: Recipe) -> list[Role]:
        chosen = {recipe.target, recipe.split_by, *recipe.drop, *recipe.keep}
        return [
            role(self.table, column, recipe) if column.name in chosen else usual
            for column, usual in zip(self.table.columns, self.usual_roles, strict=True)
        ]

    def page(self, roles: Sequence[Role], find: str, show: str, number: int) -> ColumnPage:
        matches = [
            (card, each)
            for card, each in zip(self.columns, roles, strict=True)
            if find.strip().casefold() in card.name.casefold()
            and {"out": each.reason, "gaps": card.gaps}.get(show, True)
        ]
        pages = max(-(-len(matches) // COLUMNS_A_PAGE), 1)
        number = min(number, pages - 1)
        start = number * COLUMNS_A_PAGE
        cards = [
            replace(card, use=each.use, reason=each.reason or "")
            for card, each in matches[start : start + COLUMNS_A_PAGE]
        ]
        caption = f"{start + 1:,} to {start + len(cards):,} of {len(matches):,}"
        return ColumnPage(cards, number, pages, caption if cards else "No column matches.")


def read_source(upload: Upload, reading: dict[str, Any]) -> Steps[Source]:
    options = ReadOptions(**reading, allow_ambiguous=True)
    table = yield from within(read_table_steps(upload.content(), options), 0, 0.9)
    cards, roles = [], []
    for column in table.columns:
        cards.append(_column_card(column))
        yield (fraction := 0.9 + 0.1 * len(cards) / len(table.columns))
        roles.append(role(table, column))
        yield fraction
    card = TableCard(
        upload.ticket,
        upload.name,
        f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}",
        table.names,
        _likely_target(table, roles),
        table.sheets,
        _found(table),
        [for_page(note) for note in table.notes if " is ambiguous: " not in note],
        _questions(table),
    )
    return Source(table, reading, card, cards, _first_rows(table), roles)


def _likely_target(table: Table, roles: Sequence[Role]) -> str:
    usable = [
        column.name
        for column, each in zip(table.columns, roles, strict=True)
        if each.use == "input" and column.kind in ("number", "category")
    ]
    named = [name for name in usable if _ANSWER_NAME.fullmatch(name)]
    return (named or usable or table.names)[-1]


def _found(table: Table) -> dict[str, str]:
    def listed(values: Iterable[str | None]) -> str:
        return " and ".join(sorted({_CHOICES[each] for each in values if each}))

    formats = table.formats.values()
    separators = dict(SEPARATORS) | {" ": "spaces", "": ""}
    return {
        "sheet": table.sheet or "",
        "encoding": table.encoding or "",
        "separator": separators.get(table.separator or "", table.separator or ""),
        "header": "yes" if table.has_header else "no",
        "decimal": listed(each.decimal for each in formats),
        "date_order": listed(each.date_order for each in formats),
    }


def _questions(table: Table) -> list[Question]:
    one_per_option = {each.option: each for each in reversed(table.ambiguities)}
    return [
        Question(
            f"In “{clipped(each.column)}”, what does {clipped(each.example)} mean?",
            each.option,
            [
                (choice, f"{reading} ({'decimal ' * (each.option == 'decimal')}{_CHOICES[choice]})")
                for choice, reading in zip(each.choices, each.readings, strict=True)
            ],
        )
        for each in one_per_option.values()
    ]


def _first_rows(table: Table) -> Grid:
    texts = table.spell(np.arange(min(table.rows, _FIRST_ROWS)))[:_FIRST_COLUMNS]
    rows = [
        [str(number), *(clipped(cell, 30) for cell in row)]
        for number, row in enumerate(zip(*texts, strict=True), 1)
    ]
    return Grid(["Row", *(clipped(name, 30) for name in table.names[:_FIRST_COLUMNS])], rows)


def _column_card(column: Column) -> ColumnCard:
    bars, missing = histogram(column), column.missing
    gaps = f"{missing:,} missing" * bool(missing)
    if column.strays:
        example = clipped(column.stray_example or "", 24)
        gaps += f", with {counted(column.strays, 'stray')} such as “{example}”"
    if not bars.counts:
        return ColumnCard(column.name, column.kind, "No values", gaps, (), "No values")
    tallest = bars.counts.index(max(bars.counts))
    if column.levels:
        first = ", ".join(clipped(level, 24) for level in column.levels[:4])
        values = f"{counted(len(column.levels), 'value')}: {first}"
        commonest = clipped(bars.labels[tallest])
    else:
        spell = (lambda days: iso_date(days)[:10]) if column.kind == "date" else figure
        low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        values = f"{spell(low)} to {spell(high)}"
        ends = bars.edges[tallest : tallest + 2]
        commonest = " to ".join(spell(min(max(end, low), high)) for end in ends)
    words = f"Histogram. Commonest: {commonest}, in {counted(bars.counts[tallest], 'row')}."
    return ColumnCard(column.name, column.kind, values, gaps, bars.counts, words)


def plan_sentence(source: Source, recipe: Recipe, roles: Sequence[Role], task: str) -> str:
    """What pressing Train will do."""
    inputs = sum(each.use == "input" for each in roles)
    what = "a class" if task == "classification" else "a number"
    said = [f"Predicts {clipped(recipe.target)}, {what}, from {counted(inputs, 'column')}."]
    if left_out := [
        f"{clipped(each.name, 30)} ({'your choice' if each.reason == 'dropped' else each.reason})"
        for each in roles
        if each.reason
    ]:
        said.append(f"Left out: {some_of(left_out, 6)}.")
    if skipped := source.table[recipe.target].missing:
        said.append(f"Skips {counted(skipped, 'row')} with no {clipped(recipe.target)}.")
    return " ".join(said)
