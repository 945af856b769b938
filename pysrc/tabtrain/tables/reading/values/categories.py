"""Reads a column as categories or as text, and merges the spellings of one category."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.errors import Note
from tabtrain.steps import Steps
from tabtrain.tables.cells import Indices, blocks
from tabtrain.tables.parsing.formats import ColumnFormat, Kind
from tabtrain.tables.parsing.normalising import (
    NO_WORDS,
    YES_WORDS,
    category_key,
    missing_keys,
    trim_cell,
    word_key,
)
from tabtrain.tables.reading.values.grouping import Groups
from tabtrain.tables.reading.values.notes import column_note
from tabtrain.tables.reading.values.parser import SHORT_SCALE
from tabtrain.tables.table import Column
from tabtrain.words import quoted, quoted_list

_OUTNUMBERED = 8  # a spelling is a slip beside one that is this many times as common
_LONGEST_USUAL_LEVEL = 60  # characters; longer cells are more likely sentences
_TEXTS_AT_ONCE = 8192  # keeps a step short
_NEARLY_ALL = 0.9  # of a column's spellings or rows
_LONGEST_CODE = 5  # letters, in a column where NA may be a code beside EMEA
_ALLELES = re.compile(r"(?:([a-z])[/|]?\1 ?){1,4}")
_NEEDS_TIDYING = ("\0 ", " \0", "  ", ".\0", ".0\0", ",0\0", ".00\0", ",00\0", "\0'")
_ODD_SPACES = "\t\n\r\v\f\x1c\x1d\x1e\x1f"
_MAY_BE_VALUES = frozenset({"NA", "Na", "Nan", "NAN", "Nat", "NAT", "null", "Null"})


def _is_value(word: str, counts: Counter[str], others: dict[str, int]) -> bool:
    """Whether a word for missing is spelled like its neighbours: Na among elements, NA by EMEA."""
    case = word[0].isupper(), word.isupper()
    alike = [text for text in others if (text[0].isupper(), text.isupper()) == case or not text[1:]]
    share = _NEARLY_ALL * (word.isupper() or word.lower() == "null")  # no program writes Na or Nan
    if len(alike) < max(share * len(others), 2) or {*map(word_key, others)} <= YES_WORDS | NO_WORDS:
        return False
    # Programs write NA and null, so these need more: a code's length, or a fair share of the rows.
    lengths, common = {*map(len, others)}, counts[word] >= min(others.values()) / 2
    if word.isupper():
        return lengths == {len(word)} or (common and 1 < max(lengths) <= _LONGEST_CODE)
    return common or word.lower() != "null"


def _cased_keys(counts: dict[str, int], is_open: bool) -> list[str]:
    """Keys whose spellings may not be slips: AA, Aa and aa, mW and MW, or a pair in a tidy list."""
    spellings: dict[str, dict[str, int]] = {}
    for text, count in counts.items():
        spellings.setdefault(word_key(text), {})[text] = count
    varied = {key: [*found.values()] for key, found in spellings.items() if len(found) > 1}
    styles = {(t.islower(), t.isupper()) for t in counts if word_key(t) not in varied}
    slips = len(varied) > 2 or any(max(n) >= _OUTNUMBERED * min(n) for n in varied.values())
    slips = slips or any((text.islower(), text.isupper()) not in styles for text in counts)
    is_tidy = is_open and len(counts) >= SHORT_SCALE and not slips
    exceptional = len(varied) < len(spellings) / 2 or len(spellings) == 1
    cased = []
    for key, found in sorted(varied.items()):
        alleles = _ALLELES.fullmatch(key) and (len(spellings) <= 2 * len(varied) or min(found) > 2)
        short = len(key) <= 2 and key not in YES_WORDS | NO_WORDS | {"m"}
        regular = exceptional and short and min(found) >= max(3, sum(found) / 4)
        if alleles or regular or (is_tidy and len({*map(str.lower, spellings[key])}) == 1):
            cased.append(key)
    return cased


def _keep_real_values(
    name: str, counts: Counter[str], form: ColumnFormat, na_values: set[str], notes: list[str]
) -> tuple[ColumnFormat, dict[str, int]]:
    absent, declared = missing_keys(form), {*map(word_key, form.missing)}
    others = {t: count for t, count in counts.items() if len(t) > 20 or word_key(t) not in absent}
    country_codes = all(len(text) == 2 for text in others)
    doubtful = counts.keys() & (_MAY_BE_VALUES if country_codes else _MAY_BE_VALUES - na_values)
    for word in sorted(word for word in doubtful if word_key(word) in absent - declared):
        if _is_value(word, counts, others):
            change = Alternative("read it as missing", {"missing": word})
            said = f"In {quoted(name)}, {word} is a value"
            notes.append(Assumption("missing", said, "it is spelled like the others", change))
            form = replace(form, kept=(*form.kept, word))
    return form, others


def _missing_note(name: str, word: str, count: int, na_values: set[str] | None) -> str:
    cells_say = "1 cell says" if count == 1 else f"{count:,} cells say"
    said = f"In {quoted(name)}, {cells_say} {quoted(word)}, read as missing"
    keep = Alternative("keep it", {"not_missing": word})
    note = Assumption("missing", said, "that is its usual meaning", keep)
    # Where the numbers or a model spell missing in the same way, nothing is assumed.
    return Note(note) if na_values is None or word in na_values else note


def _is_yes_no(keys: set[str]) -> bool:
    # Three single letters or digits, such as F, N and T, are more likely to be codes.
    codes = len(keys) > 2 and max(map(len, keys)) == 1
    return bool(keys & YES_WORDS and keys & NO_WORDS) and keys <= YES_WORDS | NO_WORDS and not codes


def _choose_kind(keys: set[str], present: int, codes: bool) -> Kind:
    repeats = len(keys) <= present / 2
    short = sum(map(len, keys)) <= _LONGEST_USUAL_LEVEL * len(keys)
    signs = short + repeats + (len(keys) <= SHORT_SCALE)
    return "category" if keys and (repeats if codes else signs >= 2) else "text"


def _normalised(texts: list[str]) -> Steps[tuple[list[str], list[str]]]:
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
    for at in sorted(present.tolist(), key=lambda at: (-counts[at], len(texts[at]), texts[at])):
        spelling.setdefault(keys[at], texts[at])
    levels = sorted(sorted(spelling.values()), key=str.casefold)
    levels.sort(key=lambda level: len(level) if level.isdigit() else np.inf)  # 9, 10, then words
    place = {level: at for at, level in enumerate(levels)}
    return np.array([place[spelling[keys[at]]] for at in present.tolist()], np.intp), levels


def read_levels(
    name: str,
    groups: Groups,
    form: ColumnFormat,
    notes: list[str],
    choose_kind: bool,
    na_values: set[str] | None,
    codes: bool,
) -> Steps[Column]:
    """`na_values` are how the numbers spell missing. Without them, the format is settled."""
    texts, keys = yield from _normalised(groups.texts)
    counts = groups.counts()
    few = na_values is not None and len(texts) <= _TEXTS_AT_ONCE
    if na_values is not None and few and (len({*keys}) < len(keys) or _MAY_BE_VALUES & {*texts}):
        by_spelling: Counter[str] = Counter()
        for text, count in zip(texts, counts, strict=True):
            by_spelling[text] += count
        form, others = _keep_real_values(name, by_spelling, form, na_values, notes)
        form = replace(form, cased=tuple(_cased_keys(others, choose_kind)))
    absent, quiet = missing_keys(form), {"", *map(word_key, form.missing)}
    is_absent = np.fromiter(map(absent.__contains__, keys), bool, len(keys))
    for at in np.flatnonzero(is_absent):
        is_absent[at] = texts[at] not in form.kept
        if is_absent[at] and keys[at] not in quiet:
            quiet.add(keys[at])
            notes.append(_missing_note(name, texts[at], counts[at], na_values))
    present = np.flatnonzero(~is_absent)
    if codes or few:
        digits = {key for key in keys if key.isdigit()}
        padded = len({key.lstrip("0") for key in digits}) == len(digits) > 0
        form = replace(form, padded=padded and any(len(key) > 1 for key in digits))
    yield 0.9
    if choose_kind:
        rows = int(np.array(counts)[present].sum())
        unique = len(present) > max(_NEARLY_ALL * rows, _TEXTS_AT_ONCE)
        form = replace(form, kind="text" if unique else _choose_kind({*keys} - absent, rows, codes))
    if form.kind == "text":
        found, levels = _text_levels(texts, present, as_written=texts == groups.texts)
    else:
        if na_values is not None and _is_yes_no({*keys} - absent):
            form = replace(form, yes_no=True)
        is_special = form.yes_no or form.cased or form.padded
        identities = [category_key(text, form) for text in texts] if is_special else keys
        found, levels = _category_levels(texts, identities, counts, present)
        if apart := [text for text, key in zip(texts, keys, strict=True) if key in form.cased[:1]]:
            notes.append(column_note(name, f"{quoted_list(apart)} stay different values"))
        pairs = zip(present.tolist(), found.tolist(), strict=True)
        if merged := next(((at, level) for at, level in pairs if texts[at] != levels[level]), None):
            said = f"{quoted(texts[merged[0]])} counts as {quoted(levels[merged[1]])}"
            why = "" if na_values is None else "they look like spellings of one category"
            notes.append(column_note(name, said, why, "spellings"))
    mapping = np.full(len(texts), -1, np.int32)
    mapping[present] = found
    return Column(name, form, mapping[groups.codes], tuple(levels))
