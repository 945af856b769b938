"""What training would do with a table: each column's role, the task, and small histograms."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabtrain.stats.clipping import robust_z_scores
from tabtrain.stats.targets import Task
from tabtrain.tables.features.free_text import MOST_CATEGORY_SHARE, is_free_text, shares_words
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.sampling import SAMPLE_ROWS, is_whole, sample_values
from tabtrain.tables.splitting.choosing import infer_split
from tabtrain.tables.splitting.times import is_numbering
from tabtrain.tables.table import Column, Table

Reason = Literal[
    "identifier",
    "free text",
    "constant",
    "empty",
    "dropped",
    "groups the split",
    "computed from the target",
]

MOST_CODES = 30  # more different whole numbers are hardly ever classes
LEAST_ROWS = 24  # fewer prove nothing about a column or a split


@dataclass(frozen=True)
class Role:
    name: str
    use: Literal["input", "target", "left out"]
    reason: Reason | None = None


@dataclass(frozen=True)
class Histogram:
    counts: tuple[int, ...]
    edges: tuple[float, ...] = ()
    """For numbers and dates: one more than there are counts."""
    labels: tuple[str, ...] = ()
    """For categories and text: the commonest levels."""


def histogram(column: Column, bins: int = 16) -> Histogram:
    present = column.values[~column.is_missing]
    if not len(present):
        return Histogram(())
    if column.levels:
        counts = np.bincount(present)
        shown = np.sort(np.argsort(-counts, kind="stable")[:bins])
        labels = tuple(column.levels[at] for at in shown)
        return Histogram(tuple(counts[shown].tolist()), labels=labels)
    low, high = float(present.min()), float(present.max())
    if low == high or (high - low < bins and is_whole(present)):
        low, high, bins = low - 0.5, high + 0.5, int(high - low) + 1
    shares = np.linspace(0, 1, bins + 1)
    edges = low * (1 - shares) + high * shares
    places = (present / 2 - low / 2) / (high / 2 - low / 2 or 1) * bins  # halves cannot overflow
    counts = np.bincount(np.minimum(places.astype(np.intp), bins - 1), minlength=bins)
    return Histogram(tuple(counts.tolist()), tuple(edges.tolist()))


def _are_unordered(column: Column, table: Table) -> bool:
    """Whether rows with neighbouring numbers differ in other columns as much as any rows do."""
    rows = np.flatnonzero(~column.is_missing)[:: table.rows // SAMPLE_ROWS + 1]
    _, codes, counts = np.unique(column.values[rows], return_inverse=True, return_counts=True)
    is_common, steps, spread, noise = counts >= max(len(rows) / 50, 5), 0.0, 0.0, 0.0
    for each in table.columns if is_common.sum() > 3 else ():
        if each.kind == "number" and each is not column and not is_numbering(each):
            means = (np.bincount(codes, robust_z_scores(each.values[rows])) / counts)[is_common]
            steps, spread = steps + np.square(np.diff(means)).mean(), spread + means.var(ddof=1)
            noise += np.mean(1 / counts[is_common])
    # Unrelated means step twice as far as they vary, and those along a scale far less.
    return spread > 4 * noise and steps - 2 * noise > 1.3 * (spread - noise)


def infer_task(column: Column, table: Table | None = None) -> Task:
    """Whole numbers are classes if they are few, or number things that have no order."""
    if column.kind != "number":
        return "classification"
    present, distinct = sample_values(column)
    if not 1 < distinct <= min(len(present) / 2, 100) or not is_whole(present):
        return "regression"
    counts = np.unique(present, return_counts=True)[1]
    numbered = present.min() in (0, 1) and np.ptp(present) < min(1.25 * distinct, MOST_CODES)
    balanced = distinct <= 12 and counts.min() >= max(counts.max() / 2, 10)
    few = distinct <= 3 or (distinct <= 5 and np.ptp(present) < 10 and len(present) >= 4 * distinct)
    are_labels = numbered and (balanced or (table and _are_unordered(column, table)))
    return "classification" if few or are_labels else "regression"


def _unfit_because(column: Column, table: Table) -> Reason | None:
    missing = column.is_missing
    if missing.all():
        return "empty"
    if not missing.any() and (column.values == column.values[0]).all():
        return "constant"
    if column.kind == "number":
        is_open = len(table.columns) > 2 and table.rows >= LEAST_ROWS
        return "identifier" if is_open and is_numbering(column) else None
    if is_free_text(column):
        return None if shares_words(column) else "free text"
    most = MOST_CATEGORY_SHARE if column.kind == "text" else 0.95
    if column.kind == "date" or len(column.levels) <= most * np.count_nonzero(~missing):
        return None
    return None if column.kind == "category" and np.count_nonzero(~missing) < 10 else "identifier"


def role(table: Table, column: Column, recipe: Recipe | None = None) -> Role:
    """What a column's own values say. A plan may yet overrule that, by what the target shows."""
    name = column.name
    reason: Reason | None
    if recipe is None:
        reason = _unfit_because(column, table)
    elif name == recipe.target:
        return Role(name, "target")
    elif name in recipe.drop or (recipe.inputs is not None and name not in recipe.inputs):
        reason = "dropped"
    elif name in recipe.keep or name in recipe.ordinal or recipe.inputs is not None:
        reason = None
    elif name == recipe.split_by:
        reason = "groups the split" if (recipe.split_as or infer_split(column)) == "group" else None
    elif recipe.target in column.sources:
        reason = "computed from the target"
    else:
        reason = _unfit_because(column, table)
    return Role(name, "left out" if reason else "input", reason)
