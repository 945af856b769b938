"""A table's profile: each column's summary and role, and what training would do with it."""

import re
from binascii import crc32
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.routes.table.messages import (
    COLUMNS_A_PAGE,
    Choices,
    ColumnCard,
    ColumnPage,
    ShowColumns,
)
from tabtrain.stats.targets import Task
from tabtrain.steps import Steps, finish
from tabtrain.studio.engine.words import measure_text
from tabtrain.studio.labels import short_names
from tabtrain.studio.sheet.engine.sheet import Sheet
from tabtrain.tables.deciding.gaps import Gaps, find_gaps
from tabtrain.tables.plan import classes_of
from tabtrain.tables.preview import Role, histogram, infer_task, role
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Column, Table
from tabtrain.words import clipped, counted, some_of

_TARGET_NAME = re.compile(
    r"target|label|class|species|outcome|diagnosis|survived|profit|.*(price|value)", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Profile:
    sheet: Sheet
    checksum: int  # of every column as read, so equal for equal tables
    suggested: str  # as the target
    columns: Sequence[ColumnCard]
    default_roles: Sequence[Role]  # before the user chooses anything
    _gaps: dict[str, Gaps] = field(default_factory=dict)  # by target
    _classes: dict[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)  # and task
    _series: dict[str, bool] = field(default_factory=dict)  # by target

    @property
    def table(self) -> Table:
        return self.sheet.table

    def gaps(self, target: str) -> Gaps:
        if target not in self._gaps:
            self._gaps[target] = finish(find_gaps(self.table, self.table[target]))
        return self._gaps[target]

    def two_classes(self, choices: Choices) -> tuple[str, ...]:
        """The target's, if it has just two. Training says what is wrong with one that is unfit."""
        if (key := (choices.target, choices.task)) not in self._classes:
            self._classes[key], task = (), cast(Task | None, choices.task or None)
            with suppress(TabtrainError):
                self._classes[key] = classes_of(self.table, Recipe(choices.target, task=task))
        return self._classes[key] if len(self._classes[key]) == 2 else ()

    def is_series(self, target: str) -> bool:
        if target not in self._series:
            from tabtrain.forecasting.series.recognising import looks_like_series

            self._series[target] = looks_like_series(self.table, target)
        return self._series[target]

    def roles(self, recipe: Recipe) -> list[Role]:
        chosen = {recipe.target, recipe.split_by, *recipe.drop, *recipe.keep}
        return [
            role(self.table, column, recipe)
            if column.name in chosen or recipe.target in column.sources
            else default
            for column, default in zip(self.table.columns, self.default_roles, strict=True)
        ]

    def page(self, roles: Sequence[Role], query: ShowColumns) -> ColumnPage:
        matches = [
            (card, each)
            for card, each in zip(self.columns, roles, strict=True)
            if query.find.strip().casefold() in card.name.casefold()
            and {"out": each.reason, "gaps": card.gaps}.get(query.show, True)
        ]
        pages = max(-(-len(matches) // COLUMNS_A_PAGE), 1)
        number = min(query.page, pages - 1)
        start = number * COLUMNS_A_PAGE
        cards = [
            replace(card, use=each.use, reason=reason_for_page(each))
            for card, each in matches[start : start + COLUMNS_A_PAGE]
        ]
        caption = f"{start + 1:,} to {start + len(cards):,} of {len(matches):,}"
        caption = caption if cards else "No column matches."
        inputs = sum(each.use == "input" for each in roles)
        used = f"{inputs:,} of {counted(len(roles) - 1, 'column')}"
        return ColumnPage(number, pages, caption, cards, self.suggested, used)


def reason_for_page(role: Role) -> str:
    return "your choice" if role.reason == "dropped" else role.reason or ""


def profile_table(sheet: Sheet) -> Steps[Profile]:
    table, cards, roles, checksum = sheet.table, [], [], 0
    labels = short_names(table.names, 40)
    for column in table.columns:
        cards.append(_column_card(column, labels[column.name]))
        yield len(cards) / len(table.columns)
        roles.append(role(table, column))
        description = "\0".join([column.name, repr(column.format), *column.levels])
        checksum = crc32(description.encode(errors="surrogatepass"), checksum)
        checksum = crc32(np.ascontiguousarray(column.values).data, checksum)
        yield len(cards) / len(table.columns)
    return Profile(sheet, checksum, _likely_target(sheet, roles), cards, roles)


def _likely_target(sheet: Sheet, roles: Sequence[Role]) -> str:
    table, stem = sheet.table, sheet.card.name.rpartition(".")[0].casefold()
    usable = [
        column.name
        for column, each in zip(table.columns, roles, strict=True)
        if each.use == "input" and column.kind in ("number", "category")
    ]
    named = [name for name in usable if _TARGET_NAME.fullmatch(name) or name.casefold() == stem]
    return (named or usable or table.names)[-1]


def _column_card(column: Column, label: str) -> ColumnCard:
    bars, missing = histogram(column), column.missing
    gaps = f"{missing:,} missing" if missing else ""
    if column.strays:
        example = clipped(column.stray_example or "", 24)
        gaps += f", with {counted(column.strays, 'stray')} such as “{example}”"
    if not bars.counts:
        return ColumnCard(column.name, label, column.kind, "No values", gaps, (), "No values")
    tallest = bars.counts.index(max(bars.counts))
    if column.levels:
        first = ", ".join(clipped(level, 24) for level in column.levels[:4])
        values = f"{counted(len(column.levels), 'value')}: {first}"
        commonest = clipped(bars.labels[tallest])
    else:
        spell = partial(measure_text, form=column.format)
        low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        values = f"{spell(low)} to {spell(high)}"
        ends = bars.edges[tallest : tallest + 2]
        commonest = " to ".join(spell(min(max(end, low), high)) for end in ends)
    words = f"Histogram. Commonest: {commonest}, in {counted(bars.counts[tallest], 'row')}."
    return ColumnCard(column.name, label, column.kind, values, gaps, bars.counts, words)


def plan_sentence(profile: Profile, recipe: Recipe, roles: Sequence[Role]) -> str:
    """What pressing Train will do."""
    inputs = sum(each.use == "input" for each in roles)
    task = recipe.task or infer_task(profile.table[recipe.target], profile.table)
    what = "a class" if task == "classification" else "a number"
    said = [f"Predicts {clipped(recipe.target)}, {what}, from {counted(inputs, 'column')}."]
    if left_out := [
        f"{card.label} ({reason_for_page(each)})"
        for card, each in zip(profile.columns, roles, strict=True)
        if each.reason
    ]:
        said.append(f"Left out: {some_of(left_out, 6)}.")
    if skipped := profile.table[recipe.target].missing:
        said.append(f"Skips {counted(skipped, 'row')} with no {clipped(recipe.target)}.")
    return " ".join(said)
