"""Grids about a model: its confusion matrix, coefficients, telling words and outlying rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabtrain.engine.plots import confusion_grid
from tabtrain.numbers import show_figures
from tabtrain.protocol.panels import Grid
from tabtrain.stats.targets import Regression
from tabtrain.studio.labels import short_names
from tabtrain.tables.deciding.surprises import Surprises
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.inspection.coefficients import term_intervals
from tabtrain.tables.model import Model
from tabtrain.tables.table import Table
from tabtrain.words import clipped

_SHARES = "Share right", "Share found"  # precision and recall, which stand beside the verdict
_MOST_IN_MATRIX = 15
_MOST_COEFFICIENTS = 400
_MOST_WORD_LISTS = 30
_MOST_BESIDE_A_SURPRISE = 4


def confusion_summary(scores: Scores, classes: Sequence[str]) -> Grid | None:
    """The confusion matrix or, for too many classes, each one's precision and recall."""
    if not scores.confusion:
        return None
    counts = np.array(scores.confusion)
    if len(classes) <= _MOST_IN_MATRIX:
        return confusion_grid(counts, [*short_names(classes, 50).values()], _SHARES)
    mistakes = counts - np.diag(counts.diagonal())
    rows = [
        [
            name,
            f"{total:,}",
            *("–" if share is None else f"{share:.0%}" for share in shares),
            classes[wrong.argmax()] if wrong.any() else "–",
        ]
        for name, total, wrong, *shares in zip(
            classes, counts.sum(axis=1), mistakes, scores.precision, scores.recall, strict=True
        )
    ]
    return Grid(["Class", "Rows", *_SHARES, "Most often taken for"], rows)


def _term_cells(value: Any, ends: Any) -> list[str]:
    """A coefficient and its interval or, for each of three or more classes, both in one cell."""
    if isinstance(value, dict):
        return [
            f"{show_figures(each, 4)} ± {show_figures(ends[name][1] - each, 2)}"
            if ends
            else show_figures(each, 4)
            for name, each in value.items()
        ]
    exact = f"{value:.10g}".replace("-", "−")  # in full, since people copy it into formulas
    return [exact, " to ".join(show_figures(end, 4) for end in ends)] if ends else [exact]


def coefficients_grid(model: Model) -> Grid:
    intercept_ends, ends = term_intervals(model.predictor, model.term_margins)
    terms = [("(intercept)", model.intercept, intercept_ends)]
    terms += [(name, value, ends.get(name)) for name, value in model.coefficients.items()]
    if len(model.classes) > 2:
        headings = [f"Score for {name}" for name in model.classes]
    else:
        headings = [f"Log odds of {model.classes[1]}" if model.classes else "Coefficient"]
        if isinstance(target := model.predictor.target, Regression) and target.log:
            offset = f"{target.offset:.10g} + " if target.offset else ""
            headings[0] += f" for ln({offset}{model.target})"
        if intercept_ends:
            headings.append("95% interval")
    shown = terms[: max(_MOST_COEFFICIENTS // (len(headings) + 1), 2)]
    rows = [[name, *_term_cells(value, pair)] for name, value, pair in shown]
    if more := len(terms) - len(shown):
        rest = f"and {more:,} more, in model.coefficients in the console"
        rows.append([rest, *[""] * len(headings)])
    return Grid(["Term", *headings], rows)


def words_grid(model: Model) -> Grid | None:
    by_column = model.words
    rows = [
        (f"{label}, in {column}" if len(by_column) > 1 else label, " · ".join(words))
        for column, lists in by_column.items()
        for label, words in lists.items()
        if words
    ]
    heading = "Words, strongest first"
    if any("00000" in words for _, words in rows):
        heading += " (zeros stand for a long number)"
    return Grid((model.target, heading), rows[:_MOST_WORD_LISTS]) if rows else None


def surprises_grid(model: Model, found: Surprises, table: Table) -> Grid | None:
    """With each row's cells in the columns that matter most."""
    if not found.rows:
        return None
    names = list(model.importance)[:_MOST_BESIDE_A_SURPRISE]
    texts = table.spell(np.array([each.row for each in found.rows]))
    beside = [texts[table.names.index(name)] for name in names]
    rows = [
        [
            f"{each.number:,}",
            clipped(each.value, 40),
            each.expected,
            *(clipped(column[at], 60) for column in beside),
        ]
        for at, each in enumerate(found.rows)
    ]
    labels = short_names(table.names, 30)
    return Grid(["Row", labels[model.target], "Expected", *(labels[name] for name in names)], rows)
