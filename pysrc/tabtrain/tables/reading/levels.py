"""Reads a column as categories or as text."""

from dataclasses import replace

import numpy as np

from tabtrain.tables.reading.cells import Cells, blocks
from tabtrain.tables.reading.formats import ColumnFormat, Kind, shorten
from tabtrain.tables.reading.grouping import group_by_spelling
from tabtrain.tables.reading.steps import Steps, within
from tabtrain.tables.reading.words import (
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


def _is_among_codes(texts: list[str]) -> bool:
    """NA beside ZA and BW is Namibia, or North America."""
    if len(texts) > 26 * 26 + 10:
        return False
    codes = {trim_cell(text) for text in texts} - {""}
    return (
        "NA" in codes
        and len(codes) > 2
        and all(len(code) == 2 and code.isalpha() and code.isupper() for code in codes)
    )


def _is_yes_no(keys: set[str]) -> bool:
    # N and S are directions, and F and T could be anything beside each other only.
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
    groups = yield from within(group_by_spelling(cells), 0, 0.6)
    texts, counts = groups.texts, groups.counts()
    if not remembered and _is_among_codes(texts) and "na" not in map(word_key, form.missing):
        form = replace(form, kept=("na",))
        notes.append(f"In {shorten(name)}, NA stands among two-letter codes, so it is a value.")
    absent, keys = missing_keys(form), []
    for block in blocks(len(texts), _TEXTS_AT_ONCE):
        # Most keys equal their text, and sharing it halves the memory.
        keys += [text if (key := word_key(text)) == text else key for text in texts[block]]
        yield 0.6 + 0.3 * block.stop / len(texts)
    distinct = set(keys) - absent
    if choose_kind:
        present = sum(n for key, n in zip(keys, counts, strict=True) if key not in absent)
        form = replace(form, kind=_choose_kind(distinct, present, codes))
    if form.kind == "category" and not remembered and _is_yes_no(distinct):
        form = replace(form, yes_no=True)
    del distinct

    # Groups come in no useful order, so put them in the order of their first rows.
    first_rows = np.empty(len(texts), np.intp)
    first_rows[groups.codes[::-1]] = np.arange(len(cells))[::-1]
    order = np.argsort(first_rows)
    if form.kind == "category":  # the most frequent spelling names the category
        order = order[np.argsort(-np.array(counts, np.intp)[order], kind="stable")]
    level_of: dict[str | None, int] = {}
    levels: list[str] = []
    mapping = np.full(len(texts), -1, np.int32)
    merged = None
    for block in blocks(len(texts), _TEXTS_AT_ONCE):
        for index in order[block].tolist():
            if keys[index] in absent:
                continue
            text = trim_cell(texts[index])
            identity: str | None = text if form.kind == "text" else keys[index]
            if form.yes_no:
                identity = category_key(text, form)
            level = mapping[index] = level_of.setdefault(identity, len(levels))
            if level == len(levels):
                levels.append(text)
            elif text != levels[level]:
                merged = f"{shorten(text)} counts as {shorten(levels[level])}"
        yield 0.9 + 0.1 * block.stop / len(texts)
    if merged:
        notes.append(f"In {shorten(name)}, spellings of one category are joined: {merged}.")
    if form.kind == "category":
        ranked = sorted(range(len(levels)), key=lambda level: _natural(levels[level]))
        levels = [levels[level] for level in ranked]
        mapping = np.append(np.argsort(ranked), -1).astype(np.int32)[mapping]
    return Column(name, form, mapping.take(groups.codes), tuple(levels))


def _natural(level: str) -> tuple[int, str]:
    """Sorts whole numbers by size, then words without regard to case."""
    return (len(level) if level.isdigit() else 1_000_000, level.casefold())
