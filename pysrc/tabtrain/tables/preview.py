"""What training would do with a table: each column's role, the task, and small histograms."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.evaluation.splits import SplitKind
from tabtrain.tables.features.free_text import (
    MOST_CATEGORY_SHARE,
    is_free_text,
    shares_words,
    words_per_text,
)
from tabtrain.tables.predicting.tasks import Task
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Column, Table

Reason = Literal["identifier", "free text", "constant", "empty", "dropped", "groups the split"]

_IDENTIFIER_WORDS = {"id", "uuid", "guid", "identifier", "index", "idx", "key", "serial", "rowid"}
_NUMBERING_WORDS = {"no", "nr", "num", "number", "row", "rownames", "record", "code", "#"}
_LABEL_WORDS = {"name", "names", "fullname", "surname", "address", "street"}
_CLASS_WORDS = {"class", "label", "type", "category", "species", "digit", "cluster", "group"}
_TIME_WORDS = {"year", "yr", "time", "timestamp", "date", "day", "week", "month", "period", "t"}
_ENTITY_WORDS = {
    *("patient", "subject", "participant", "respondent", "person", "individual", "volunteer"),
    *("customer", "client", "user", "member", "account", "household", "employee", "student"),
    *("player", "athlete", "driver", "speaker", "animal", "specimen", "device", "machine"),
    *("session", "batch", "email", "pid", "mrn", "userid", "customerid", "patientid"),
}
_RECORD_WORDS = {
    *("of", "sold", "sale", "order", "visit", "event", "created", "recorded", "report", "survey"),
    *("fiscal", "calendar", "school", "model", "season", "unix", "epoch", "utc"),
}
# A date with one of these says how old something is, not when its row was recorded.
_AGE_WORDS = {"birth", "born", "dob", "birthday", "birthdate", "built", "founded", "expiry"}
# Enough rows to judge a column by, and few enough that a preview is instant.
_SAMPLE = 20_000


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
    if low == high or (high - low < bins and _is_whole(present)):
        low, high, bins = low - 0.5, high + 0.5, int(high - low) + 1
    shares = np.linspace(0, 1, bins + 1)
    edges = low * (1 - shares) + high * shares
    places = (present / 2 - low / 2) / (high / 2 - low / 2 or 1) * bins  # halves cannot overflow
    counts = np.bincount(np.minimum(places.astype(np.intp), bins - 1), minlength=bins)
    return Histogram(tuple(counts.tolist()), tuple(edges.tolist()))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _is_whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())


def _sample(column: Column) -> tuple[Array, int]:
    """Some of the values that are present, and how many of those differ."""
    present = column.values[~column.is_missing]
    present = present[:: len(present) // _SAMPLE + 1]
    return present, int(np.count_nonzero(np.diff(np.sort(present / 2)))) + bool(len(present))


def infer_task(column: Column) -> Task:
    """Whole numbers are classes if they are few, are named so, or are about equally common."""
    if column.kind != "number":
        return "classification"
    present, distinct = _sample(column)
    if not 1 < distinct <= min(len(present) / 2, 100) or not _is_whole(present):
        return "regression"
    counts = np.unique(present, return_counts=True)[1]
    numbered = present.min() in (0, 1) and np.ptp(present) == distinct - 1
    balanced = numbered and distinct <= 12 and counts.min() >= max(counts.max() / 2, 10)
    few = distinct <= 3 or (distinct <= 5 and np.ptp(present) < 10 and len(present) >= 4 * distinct)
    named = not _CLASS_WORDS.isdisjoint(_words(column.name)[-1:])
    return "classification" if few or balanced or named else "regression"


def infer_split(column: Column) -> SplitKind:
    if column.kind != "number":
        return "time" if column.kind == "date" else "group"
    present, distinct = _sample(column)
    words = _words(column.name)
    if not _IDENTIFIER_WORDS.isdisjoint(words):
        return "group"
    years = bool(((present >= 1800) & (present <= 2200)).all())
    return "time" if years or distinct > len(present) / 2 or _TIME_WORDS & {*words} else "group"


def names_entities(column: Column) -> bool:
    """Whether a column's name says that it tells people or things apart."""
    words = _words(column.name)
    if column.kind == "date" or not words:
        return False
    if words[-1] in _NUMBERING_WORDS | {"name"} and len(words) > 1:
        words.pop()
    is_named = words[-1] in _ENTITY_WORDS | _IDENTIFIER_WORDS - {"index"} or words[0] == "id"
    return is_named and (column.kind != "number" or _is_whole(_sample(column)[0]))


def tells_time(column: Column) -> bool:
    """Whether a column may say when each row was recorded.

    A number needs a name that says so, and to put the file's rows in order: a time may as well be a
    duration, and a year that of a repair. A year or timestamp with a plain name needs no order.
    """
    words = {*_words(column.name)}
    if column.levels or words & _AGE_WORDS:
        return False
    if column.kind == "date" or not words & _TIME_WORDS:
        return column.kind == "date"
    present = column.values[~column.is_missing]
    if not len(present):
        return False
    low, high = present.min(), present.max()
    is_dated = 1800 <= low <= high <= 2200 or (low > 3e8 and bool(words & {"time", "timestamp"}))
    is_plain = words <= _TIME_WORDS | _RECORD_WORDS
    return bool((is_dated and is_plain) or (present[1:] >= present[:-1]).all())


def _is_numbering(column: Column, table: Table, present: Array, distinct: int) -> bool:
    """Counting up is not enough: the name, or a date that says the same, has to agree."""
    if distinct < 0.9 * len(present) or not _is_whole(present):
        return False
    words, first = _words(column.name), column is table.columns[0]
    named = bool(words) and (words[-1] in _IDENTIFIER_WORDS | _NUMBERING_WORDS or words[0] == "id")
    if named and ("id" in words or (first and distinct == len(present))):
        return True
    if not (np.diff(column.values) == 1).all() or column.values[0] not in (0, 1):
        return False
    unnamed = words == ["unnamed"] or (table.has_header and column.name == "column_1")
    dated = (each.kind == "date" and (np.diff(each.values) > 0).all() for each in table.columns)
    return named or unnamed or (first and any(dated))


def _is_worth_reading(column: Column) -> bool:
    """Not if it only names or locates its row, nor if its words are never met again."""
    is_label = not _LABEL_WORDS.isdisjoint(_words(column.name)) and words_per_text(column) < 8
    return not is_label and shares_words(column)


def _unfit_because(column: Column, table: Table) -> Reason | None:
    missing = column.is_missing
    if missing.all():
        return "empty"
    if not missing.any() and (column.values == column.values[0]).all():
        return "constant"
    present, distinct = _sample(column)
    if column.kind == "number":
        return "identifier" if _is_numbering(column, table, present, distinct) else None
    if is_free_text(column):
        return None if _is_worth_reading(column) else "free text"
    most = MOST_CATEGORY_SHARE if column.kind == "text" else 0.95
    if column.kind == "date" or len(column.levels) <= most * np.count_nonzero(~missing):
        return None
    return None if column.kind == "category" and len(present) < 10 else "identifier"


def role(table: Table, column: Column, recipe: Recipe | None = None) -> Role:
    """What a run would do with one column. Without a recipe, there is no target yet."""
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
    elif name == recipe.split_by and (recipe.split_as or infer_split(column)) == "group":
        reason = "groups the split"
    else:
        reason = _unfit_because(column, table)
    return Role(name, "left out" if reason else "input", reason)
