"""Reads a column as categories or as text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tabtrain.errors import Note, Option
from tabtrain.steps import Steps, within
from tabtrain.tables.reading.cells import Cells, Indices, blocks
from tabtrain.tables.reading.formats import ColumnFormat, Kind, shorten
from tabtrain.tables.reading.values.grouping import group_cells
from tabtrain.tables.reading.values.measures import looks_measured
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
_ALLELES = re.compile(r"(?:([a-z])[/|]?\1 ?){1,4}")
_NEEDS_TIDYING = ("\0 ", " \0", "  ", ".\0", ".0\0", ",0\0", ".00\0", ",00\0", "\0'")
_ODD_SPACES = "\t\n\r\v\f\x1c\x1d\x1e\x1f"
_MAY_BE_VALUES = frozenset({"NA", "Na", "Nan", "NAN", "Nat", "NAT", "null", "Null"})


def absences_among_numbers(columns: Iterable[Cells]) -> frozenset[str]:
    found: set[str] = set()
    for cells in columns:
        texts = {*replace(cells, numbers=None).take(slice(200)).texts()}
        if texts & _MAY_BE_VALUES and (
            cells.numbers is not None or any(map(looks_measured, texts))
        ):
            found |= texts & _MAY_BE_VALUES
    return frozenset(found)


def _case(text: str) -> tuple[bool, bool]:
    return text[0].isupper(), text.isupper()


def _is_value(word: str, counts: Counter[str], others: dict[str, int]) -> bool:
    """Whether a word for missing is spelled like its neighbours: Na among elements, NA by EMEA."""
    alike = [text for text in others if _case(text) == _case(word) or len(text) == 1]
    if len(alike) < max(0.9 * len(others), 2) or {*map(word_key, others)} <= YES_WORDS | NO_WORDS:
        return False
    # Programs write NA and null, so these need more: a code's length, or a fair share of the rows.
    lengths, common = {*map(len, others)}, counts[word] >= min(others.values()) / 2
    if word.isupper():
        return lengths == {len(word)} or (common and 1 < max(lengths) <= 5)
    return common or word.lower() != "null"


def _cased_keys(counts: dict[str, int]) -> list[str]:
    """Short keys whose spellings are too regular to be slips: AA, Aa and aa, or mW and MW."""
    spellings: dict[str, list[int]] = {}
    for text, count in counts.items():
        spellings.setdefault(text.lower(), []).append(count)
    varied = {key: found for key, found in spellings.items() if len(found) > 1}
    exceptional = len(varied) < len(spellings) / 2 or len(spellings) == 1
    cased = []
    for key, found in varied.items():
        alleles = _ALLELES.fullmatch(key) and (len(spellings) <= 2 * len(varied) or min(found) > 2)
        short = len(key) <= 2 and key not in YES_WORDS | NO_WORDS | {"m"}
        if alleles or (exceptional and short and min(found) >= max(3, sum(found) / 4)):
            cased.append(key)
    return cased


def _learn_words(
    name: str, counts: Counter[str], form: ColumnFormat, absences: frozenset[str], notes: list[str]
) -> ColumnFormat:
    absent, declared = missing_keys(form), {*map(word_key, form.missing)}
    others = {t: count for t, count in counts.items() if len(t) > 20 or word_key(t) not in absent}
    country_codes = all(len(text) == 2 for text in others)
    doubtful = counts.keys() & (_MAY_BE_VALUES if country_codes else _MAY_BE_VALUES - absences)
    doubtful = {word for word in doubtful if word_key(word) in absent - declared}
    kept = [word for word in sorted(doubtful) if _is_value(word, counts, others)]
    for word in kept:
        note = f"In {shorten(name)}, {word} is spelled like the other values, so it is one of them."
        notes.append(Note(note, " You can have it read as missing", Option("missing", word), "."))
    if cased := _cased_keys(others):
        example = " and ".join([text for text in others if text.lower() == cased[0]][:2])
        notes.append(f"In {shorten(name)}, case matters: {example} are different values.")
    return replace(form, kept=(*form.kept, *kept), cased=tuple(cased))


def _present(
    name: str,
    texts: list[str],
    keys: list[str],
    counts: list[int],
    form: ColumnFormat,
    notes: list[str],
) -> Indices:
    """The texts that are not missing. A note names each word that is."""
    is_absent = np.fromiter(map(missing_keys(form).__contains__, keys), bool, len(keys))
    quiet = {"", *map(word_key, form.missing)}
    for at in np.flatnonzero(is_absent):
        if texts[at] in form.kept:
            is_absent[at] = False
        elif keys[at] not in quiet:
            quiet.add(keys[at])
            cells_say = "1 cell says" if counts[at] == 1 else f"{counts[at]:,} cells say"
            note = f"In {shorten(name)}, {cells_say} {shorten(texts[at])}, read as missing."
            notes.append(Note(note, " You can keep it", Option("not_missing", texts[at]), "."))
    return np.flatnonzero(~is_absent)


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
        if joined.isascii() and not any(mark in joined for mark in (*_NEEDS_TIDYING, *_ODD_SPACES)):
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
    choose_kind: bool = False,
    absences: frozenset[str] | None = None,
    codes: bool = False,
) -> Steps[Column]:
    """Without `absences`, the format is settled already."""
    groups = yield from within(group_cells(cells), 0, 0.7)
    texts, keys = yield from within(_tidy(groups.texts), 0.7, 0.9)
    counts = groups.counts()
    few = absences is not None and len(texts) <= _TEXTS_AT_ONCE
    if absences is not None and few and (len({*keys}) < len(keys) or _MAY_BE_VALUES & {*texts}):
        by_spelling: Counter[str] = Counter()
        for text, count in zip(texts, counts, strict=True):
            by_spelling[text] += count
        form = _learn_words(name, by_spelling, form, absences, notes)
    absent, present = missing_keys(form), _present(name, texts, keys, counts, form, notes)
    if codes or few:
        digits = {key for key in keys if key.isdigit()}
        padded = len({key.lstrip("0") for key in digits}) == len(digits) > 0
        form = replace(form, padded=padded and any(len(key) > 1 for key in digits))
    yield 0.9
    if choose_kind:
        rows = int(np.array(counts)[present].sum())
        unique = len(present) > max(0.9 * rows, _TEXTS_AT_ONCE)
        form = replace(form, kind="text" if unique else _choose_kind({*keys} - absent, rows, codes))
    if form.kind == "text":
        found, levels = _text_levels(texts, present, as_written=texts == groups.texts)
    else:
        if absences is not None and _is_yes_no({*keys} - absent):
            form = replace(form, yes_no=True)
        identities: Sequence[str | None] = keys
        if form.yes_no or form.cased or form.padded:
            identities = [category_key(text, form) for text in texts]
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


def _natural(level: str) -> tuple[int, str, str]:
    """Sorts whole numbers by size, then words without regard to case."""
    return (len(level) if level.isdigit() else 1_000_000, level.casefold(), level)
