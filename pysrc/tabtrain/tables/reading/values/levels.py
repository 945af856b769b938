"""Reads a column as categories or as text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.steps import Steps, within
from tabtrain.tables.reading.cells import Cells, Indices, blocks
from tabtrain.tables.reading.formats import ColumnFormat, Kind, shorten
from tabtrain.tables.reading.values.grouping import group_cells
from tabtrain.tables.reading.values.words import (
    NO_WORDS,
    YES_WORDS,
    category_key,
    missing_keys,
    trim_cell,
    word_key,
)
from tabtrain.tables.table import Column

_ALWAYS_CATEGORIES = 12
_LONGEST_USUAL_LEVEL = 60
_TEXTS_AT_ONCE = 8192
_NEEDS_TIDYING = (
    "\0 ",
    " \0",
    "  ",
    ".\0",
    ".0\0",
    ",0\0",
    ".00\0",
    ",00\0",
    *"\t\n\r\v\f\x1c\x1d\x1e\x1f",
)


def _is_among_codes(texts: list[str]) -> bool:
    """NA beside ZA and BW is Namibia, or North America."""
    if len(texts) > 26 * 26 + 10:
        return False
    codes = set(texts) - {""}
    return (
        "NA" in codes
        and len(codes) > 2
        and all(len(code) == 2 and code.isalpha() and code.isupper() for code in codes)
    )


def _is_yes_no(keys: set[str]) -> bool:
    # Three single letters or digits, such as F, N and T, are more likely to be codes.
    return (
        bool(keys & YES_WORDS and keys & NO_WORDS)
        and keys <= YES_WORDS | NO_WORDS
        and (len(keys) == 2 or len(keys - {"t", "f", "y", "n", "0", "1"}) > 0)
    )


def _choose_kind(keys: set[str], present: int, codes: bool) -> Kind:
    repeats = len(keys) <= present / 2
    if not keys or codes:
        return "category" if keys and repeats else "text"
    short = sum(map(len, keys)) <= _LONGEST_USUAL_LEVEL * len(keys)
    few = len(keys) <= _ALWAYS_CATEGORIES
    return "category" if (few and (short or repeats)) or (short and repeats) else "text"


def _tidy(texts: list[str]) -> Steps[tuple[list[str], list[str]]]:
    """Each text trimmed, and its key."""
    trimmed: list[str] = []
    keys: list[str] = []
    for block in blocks(len(texts), _TEXTS_AT_ONCE):
        some = texts[block]
        joined = "\0".join(["", *some, ""])
        # A million identifiers take seconds one by one, and nearly always need no more than this.
        if joined.isascii() and not any(mark in joined for mark in _NEEDS_TIDYING):
            trimmed += some
            keys += some if (lower := joined.lower()) == joined else lower.split("\0")[1:-1]
        else:
            trimmed += map(trim_cell, some)
            keys += [text if (key := word_key(text)) == text else key for text in some]
        yield block.stop / len(texts)
    return trimmed, keys


def _text_levels(texts: list[str], present: Indices, as_written: bool) -> tuple[Indices, list[str]]:
    levels = texts if len(present) == len(texts) else [texts[at] for at in present.tolist()]
    if as_written:
        return np.arange(len(levels)), levels
    level_of: dict[str, int] = {}
    return np.array([level_of.setdefault(t, len(level_of)) for t in levels], np.intp), [*level_of]


def _category_levels(
    texts: list[str], keys: Sequence[str | None], counts: list[int], present: Indices
) -> tuple[Indices, list[str]]:
    """Each category takes its most frequent spelling."""
    spelling: dict[str | None, str] = {}
    for at in sorted(present.tolist(), key=counts.__getitem__, reverse=True):
        spelling.setdefault(keys[at], texts[at])
    ranked = sorted(spelling, key=lambda key: _natural(spelling[key]))
    level_of = {key: level for level, key in enumerate(ranked)}
    codes = np.array([level_of[keys[at]] for at in present.tolist()], np.intp)
    return codes, [spelling[key] for key in ranked]


def read_levels(
    name: str,
    cells: Cells,
    form: ColumnFormat,
    notes: list[str],
    *,
    choose_kind: bool,
    remembered: bool = False,
    codes: bool = False,
) -> Steps[Column]:
    groups = yield from within(group_cells(cells), 0, 0.7)
    texts, keys = yield from within(_tidy(groups.texts), 0.7, 0.9)
    if not remembered and _is_among_codes(texts) and "na" not in map(word_key, form.missing):
        form = replace(form, kept=("na",))
        notes.append(f"In {shorten(name)}, NA stands among two-letter codes, so it is a value.")
    absent, counts = missing_keys(form), groups.counts()
    present = np.flatnonzero(~np.fromiter(map(absent.__contains__, keys), bool, len(keys)))
    yield 0.9
    if choose_kind:
        rows = int(np.array(counts)[present].sum())
        unique = len(present) > max(0.9 * rows, _TEXTS_AT_ONCE)
        form = replace(form, kind="text" if unique else _choose_kind({*keys} - absent, rows, codes))
    if form.kind == "text":
        found, levels = _text_levels(texts, present, as_written=texts == groups.texts)
    else:
        if not remembered and _is_yes_no({*keys} - absent):
            form = replace(form, yes_no=True)
        identities = [category_key(text, form) for text in texts] if form.yes_no else keys
        found, levels = _category_levels(texts, identities, counts, present)
        pairs = zip(present.tolist(), found.tolist(), strict=True)
        if merged := next(((at, level) for at, level in pairs if texts[at] != levels[level]), None):
            notes.append(
                f"In {shorten(name)}, spellings of one category are joined: "
                f"{shorten(texts[merged[0]])} counts as {shorten(levels[merged[1]])}."
            )
    mapping = np.full(len(texts), -1, np.int32)
    mapping[present] = found
    return Column(name, form, mapping[groups.codes], tuple(levels))


def _natural(level: str) -> tuple[int, str]:
    """Sorts whole numbers by size, then words without regard to case."""
    return (len(level) if level.isdigit() else 1_000_000, level.casefold())
