"""Header detection, by how a row's types differ from its columns', and the columns' names."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from tabtrain.tables.parsing.normalising import name_key, trim_cell
from tabtrain.tables.parsing.numerals import parse_number
from tabtrain.tables.reading.layout.row_profile import (
    MOST_COLUMNS,
    NAME_WORDS,
    ROWS_COMPARED,
    RowProfile,
    type_of,
)
from tabtrain.tables.reading.options import ReadOptions

_YEAR = re.compile(r"(?:1[89]|20)[0-9][0-9]")
_MADE_UP_NAME = re.compile(r"column_[0-9]+")
_MOST_HEADER_ROWS = 3  # names, groups, and groups of those
_ROWS_SEARCHED = 20  # for names, where no column holds values to show where the data begin
_EVEN_STEPS = 1.1  # the largest step between numbers that are names, over the smallest


def has_names(profile: RowProfile, row: int) -> bool:
    """Whether the row reads as names rather than as data."""
    (words, values), labels = profile.words_and_values(row), profile.labels(row)
    if len(words) > len(values):
        return True
    if values and not words and not _is_sequence(profile, row, values, bool(labels)):
        return False
    familiar = sum(profile.recurs(row, at) for at in labels)
    if not values:
        return bool(labels) and name_votes(profile, row) >= 0
    outnumbered = len(words) < sum(not _YEAR.fullmatch(value) for value in values)
    return not familiar and (not outnumbered or _is_sequence(profile, row, values, labelled=True))


def name_votes(profile: RowProfile, row: int) -> int:
    """How many more of the row's labels stand out from their columns than blend in."""
    votes = 0
    for at in profile.labels(row):
        text, counts = profile.cells(row)[at], profile.counts(at)
        lengths = sorted(len(other.split()) for other in counts if other != text) or [0]
        words, is_prose = len(text.split()), lengths[len(lengths) // 2] > NAME_WORDS
        sentence = words > NAME_WORDS and not text.endswith("?")  # a survey's names are questions
        if profile.is_familiar(row, at) or (is_prose and sentence):
            votes -= len(counts) > 1  # a ticked box repeats its name
        else:
            votes += words < lengths[0] or profile.novelty(row, at) > 0
    return votes


def sizes_of(texts: list[str]) -> list[float]:
    return [parse_number(text, "," if "," in text else ".") for text in texts]


def _is_sequence(profile: RowProfile, row: int, values: list[str], labelled: bool) -> bool:
    """Years, dates or wavelengths as names, over rows that are nothing of the sort."""
    rows = range(row + 1, profile.count)[:ROWS_COMPARED]
    data = sizes_of([value for at in rows for value in profile.words_and_values(at)[1]])
    sizes, below = sizes_of(values), profile.words_and_values(row + 1)[1] if rows else []
    far = len(data) > len(values) and min(sizes) - max(data) > max(data) - min(data)
    if len(values) < 2 or not rows:
        return labelled and far and len(data) > 2 and bool(_YEAR.fullmatch(values[0]))
    if all(map(_YEAR.fullmatch, values)):
        steady = values in (sorted(values), sorted(values, reverse=True)) and len({*values}) > 1
        return steady and not (below and all(map(_YEAR.fullmatch, below)))
    if all(type_of(value) == "date" for value in values):
        return bool(below) and "date" not in map(type_of, below)
    steps = [after - before for before, after in pairwise(sizes)]
    if not below or not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    even = max(map(abs, steps)) < _EVEN_STEPS * min(map(abs, steps))
    if even and all(map(str.isdecimal, values)) and not any(map(str.isdecimal, below)):
        return len(values) > 2 if labelled or far else values[0] == "0"
    return far and len(values) > (2 if even else 3)


def _by_known_names(profile: RowProfile, names: Collection[str]) -> int | None:
    keys = {name_key(name) for name in names}
    best, most = None, 0
    for row in range(profile.head):
        found = len(keys.intersection(map(name_key, profile.whole_row(row))))
        if found > most:
            best, most = row, found
        if most > len(keys) / 2:
            return best
    return best if best is not None and has_names(profile, best) else None


def _is_comment(profile: RowProfile, row: int) -> bool:
    return profile.first_text(row).startswith("# ")


def _first_data_row(profile: RowProfile) -> int:
    for row in range(profile.head):
        full = profile.filled[row] >= min(profile.usual, max(3, profile.usual * MOST_COLUMNS))
        if full and not _is_comment(profile, row) and not has_names(profile, row):
            return row
    return profile.head


def _by_types(profile: RowProfile) -> int | None:
    """Of the rows of names above the data, the first of the fullest."""
    stop = _first_data_row(profile) if profile.numeric else min(profile.head, _ROWS_SEARCHED)
    named = {
        row: int(profile.filled[row]) + (profile.examined[0] not in profile.cells(row))  # an index
        for row in range(stop)
        if not profile.numeric or has_names(profile, row)
    }
    wide = [row for row, count in named.items() if count >= profile.usual * MOST_COLUMNS]
    rows = wide or [row for row, count in named.items() if count >= 2][-1:]
    rows = [row for row in rows if not _is_comment(profile, row)] or rows[-1:]
    if not rows or not profile.numeric:
        return rows[0] if rows and (profile.head == 1 or has_names(profile, rows[0])) else None
    best = rows[0]
    for above, row in pairwise(rows):
        more_names = len({*profile.cells(row).values()}) - len({*profile.cells(best).values()})
        apart = profile.follows_gap(row) or (row > above + 1 and row - 1 in named)
        if more_names >= (0 if apart else 1 if named[row] > named[best] else 2):
            best = row
    return best


def find_header(profile: RowProfile, options: ReadOptions) -> int | None:
    if options.header_row is not None:
        return 0
    if options.header is False:
        return None
    known = [*options.formats]
    row = _by_known_names(profile, known) if known else None
    if row is None and known and all(map(_MADE_UP_NAME.fullmatch, known)) and not options.header:
        row = _by_types(profile)
        return row if row is not None and len(profile.words_and_values(row)[0]) > 1 else None
    if row is None:
        row = _by_types(profile)
    return first_row_below_titles(profile) if row is None and options.header else row


def first_row_below_titles(profile: RowProfile) -> int:
    """In a table without a header, a title is a comment, or a lone cell that is no value."""
    for row in range(profile.head):
        lone = profile.filled[row] == 1 < profile.usual
        word = type_of(profile.first_text(row)) == "word"
        familiar = profile.recurs(row, profile.examined[0])
        if not (_is_comment(profile, row) or (lone and word and not familiar)):
            return row
    return 0


def _is_group_row(profile: RowProfile, row: int) -> bool:
    """Whether the row names groups of the columns that the next row names one by one."""
    if row < 0 or row + 1 >= profile.count or profile.follows_gap(row + 1):
        return False
    upper, lower = profile.cells(row), profile.cells(row + 1)
    groups, columns = set(upper.values()), upper.keys() | lower.keys()
    if not profile.numeric or len(groups) == len(columns) or _is_comment(profile, row):
        return False
    if len(lower) < 2 or not has_names(profile, row + 1) or [*upper] == profile.examined[:1]:
        return False
    if len(set(lower.values())) < len(columns):
        return True
    # The lower row would do alone, so each of the upper cells must be a name over several.
    starts = [at for at, text in upper.items() if text not in (upper.get(at - 1), lower.get(at))]
    spans = [after - before for before, after in pairwise([*starts, max(columns) + 1])]
    named = all(len(text.split()) < NAME_WORDS and ":" not in text for text in groups)
    return named and len(groups) > 1 and min(spans, default=0) > 1


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """A group's name stands over its first column, or over each."""
    starts = [at for at, group in enumerate(upper) if group]
    reach = max((after - before for before, after in pairwise(starts)), default=len(upper))
    names, start = [], -len(upper)
    for at, name in enumerate(lower):
        start = at if upper[at] else start
        covered = at == start or (name and start >= 0 and lower[start] and at - start < reach)
        group = upper[start] if covered else ""
        names.append(name if group == name else f"{group} {name}".strip())
    return names


def header_names(profile: RowProfile, row: int, options: ReadOptions) -> tuple[range, list[str]]:
    """The header's rows, of which this is one, and each column's name as they spell it."""
    top = bottom = row
    while bottom - top + 1 < _MOST_HEADER_ROWS and _is_group_row(profile, bottom):
        bottom += 1
    while bottom - top + 1 < _MOST_HEADER_ROWS and _is_group_row(profile, top - 1):
        top -= 1
    names = profile.whole_row(bottom)
    for above in reversed(range(top, bottom)):
        names = _joined(profile.whole_row(above), names)
    if names[0].startswith("# ") and profile.numeric and " of " not in names[0]:
        names[0] = names[0][2:]  # numpy.savetxt writes its header as a comment
    alone = profile.whole_row(row)
    known = [len(options.formats.keys() & distinct_names(n, options)[0]) for n in (names, alone)]
    return (range(row, row + 1), alone) if known[1] > known[0] else (range(top, bottom + 1), names)


def distinct_names(spelled: Sequence[str], options: ReadOptions) -> tuple[list[str], list[str]]:
    """Unpadded names, and those among them that were numbered to make them differ.

    One that a model knows in another case takes its spelling.
    """
    names = [" ".join(trim_cell(name).split()) for name in spelled]
    names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    taken = set(names)
    known = {name_key(name): name for name in options.formats if name not in taken}
    names = [n if n in options.formats else known.pop(name_key(n), n) for n in names]
    taken.update(names)
    seen: dict[str, int] = {}
    renamed = []
    for place, name in enumerate(names):
        if name in seen:
            while names[place] in taken:
                seen[name] += 1
                names[place] = f"{name}_{seen[name]}"
            taken.add(names[place])
            renamed.append(names[place])
        seen.setdefault(name, 1)
    return names, renamed
