"""Dialect sniffing: a text's separator and its escaping of quotes, from its first lines.

Each separator is scored by how consistent the rows' lengths and how tidy their cells are, much as
in van den Burg, Nazábal and Sutton (2019), "Wrangling messy CSV files by detecting row and type
patterns".
"""

import re
from collections import Counter
from itertools import groupby, islice, pairwise

from tabtrain.tables.parsing.dates import date_syntax
from tabtrain.tables.reading.text.aligned import fixed_columns, is_single_spaced, words_of
from tabtrain.tables.reading.text.tokenizer import csv_rows, end_of_line, is_well_quoted
from tabtrain.tables.reading.values.parser import looks_numeric

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
ONE_COLUMN = "\x1f"
"""A separator that no text uses."""
_PREAMBLE_LINES, _SAMPLE_LINES, _LAST_LINES = 1000, 200, 20  # the last lie below any preamble
_BELOW_TITLES = 0.7  # the most that a separator earns if it explains only the last lines
_LONG_PREAMBLE = 4  # more than a title and a header of several rows take
_CONVINCING = 0.45  # a separator explains about half of the rows, with some cells untidy
_SHORT_ROW, _LONG_ROW = 0.75, 0.5  # what such a row earns: empty last cells are often left off
_UNTIDINESS = 0.2  # the most that is lost for cells that hold a lone quote or another separator
_MOST_LINES = 0.8  # of aligned text have the usual cells; the rest may be titles and rules
_FEW_LINES, _FEW_CELLS = 5, 20  # whose cells are parsed, which is slow
_ONE_COLUMN_LINES, _MOSTLY_VALUES = 20, 0.7  # if this share are values as they stand, none is cut
_SAMPLE_BYTES = 2**20  # so that very wide lines are sniffed as quickly
_LINE = re.compile(rb"[^\r\n]+")
_QUOTED = re.compile(r'(?<![^ ])(?:"[^"]*")++(?![^ ])')
_NUMBER = re.compile(r"(?<![^ \t])[-+.]*[0-9]")
_BACKSLASHED_QUOTE = re.compile(r'\\"(?![,;\t|\r\n]|$)|\\""')


def sample_lines(data: bytes) -> list[str]:
    start = len(data) - len(data.lstrip())
    stop = end_of_line(data, min(len(data), start + _SAMPLE_BYTES))
    start = max(data.rfind(b"\n", 0, start), data.rfind(b"\r", 0, start)) + 1
    found = [line[0] for line in islice(_LINE.finditer(data, start, stop), _PREAMBLE_LINES)]
    return [*filter(str.strip, map(bytes.decode, found))]


def _head(lines: list[str]) -> list[str]:
    """The first lines, and any comments among them."""
    plain = [at for at, line in enumerate(lines) if line[:2] != "# "]
    return lines[: plain[_SAMPLE_LINES]] if len(plain) > _SAMPLE_LINES else lines


def aligned_sample(lines: list[str]) -> list[str]:
    """The first lines of aligned columns: the last run with numbers, if prose precedes it."""
    lines = [line for line in lines if line.strip("-=+ \t")] or lines
    wordy = [-1, *(at for at, line in enumerate(lines) if not _NUMBER.search(line)), len(lines)]
    runs = [run for run in pairwise(wordy) if run[1] > len(lines) - _LAST_LINES]
    long = [(names, end) for names, end in runs if min(names, end - names) >= _LONG_PREAMBLE]
    for names, end in long[-1:]:
        above = [line.split() for line in lines[:names]]
        width = len(lines[end - 1].split())
        cells = (row if abs(len(row) - width) < 3 else row[-1:] for row in above)
        rows = sum(any(map(looks_numeric, row)) for row in cells)
        if rows < end - names and not lines[names].startswith("# "):
            return _head(lines[names:end])
    return _head(lines)


def _score(lines: list[str], separator: str) -> float:
    """The share of rows that the separator explains, less something for untidy cells."""
    rows = csv_rows(lines, separator)
    if separator == "\t" and len({line.count("\t") for line in lines}) == 1:
        rows = [line.split("\t") for line in lines]  # whatever their quotes
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    usual = max(widths, key=lambda width: (widths[width], width))
    header = next(len(row) for row in rows if len(row) >= usual)
    explained = sum(
        count if width in (usual, header) else count * (_SHORT_ROW if width < header else _LONG_ROW)
        for width, count in widths.items()
    )
    cells = [cell for row in rows[-_FEW_LINES:] for cell in row[:_FEW_CELLS]]
    untidy = sum(
        cell.count('"') % 2 + any(other in cell for other in SEPARATORS if other != separator)
        for cell in cells
        if not cell.isalnum() and not looks_numeric(cell)
    )
    below_titles = len(rows) - next(at for at, row in enumerate(rows) if len(row) > 1)
    share = max(explained / len(rows), _BELOW_TITLES * explained / max(below_titles, 3))
    return share - _UNTIDINESS * min(untidy / len(cells), 1)


def _has_even_run(lines: list[str], separator: str) -> bool:
    """Whether many lines in a row have equally many cells and a number, as below a preamble."""
    rows = csv_rows(lines, separator)
    widths = (len(row) * any(map(looks_numeric, row[:_FEW_CELLS])) for row in rows)
    return any(width > 1 and len([*run]) >= 2 * _LONG_PREAMBLE for width, run in groupby(widths))


def _is_one_column(lines: list[str]) -> bool:
    """As in a header over 1,5 and 2,25, or over "1 200" and "Jan 5, 2020"."""
    body = lines[1 : 1 + _ONE_COLUMN_LINES]
    return sum(map(looks_numeric, body)) > _MOSTLY_VALUES * len(body)


def _looks_aligned(lines: list[str]) -> bool:
    rows = [words_of(line) for line in lines]
    if is_single_spaced(lines):
        return True
    usual, count = Counter(map(len, rows)).most_common(1)[0]
    if sum(len(row) > 1 for row in rows) < _MOST_LINES * len(rows):
        return False
    is_ragged = len(rows[0]) != usual or count < len(rows)
    if _is_one_column(lines) and (is_ragged or date_syntax(lines[-1])):
        return False
    even = [row for row in rows if len(row) == usual][-10:]
    has_numbers = any(
        sum(map(looks_numeric, column)) >= len(even) / 2
        for column in islice(zip(*even, strict=True), _FEW_CELLS)
    )
    if has_numbers and count >= _MOST_LINES * len(rows) and (len(rows[0]) >= usual or usual > 3):
        return True
    gapped = sum("  " in line.strip() or '" "' in line or '" ' in line for line in lines)
    return (gapped > len(lines) / 2 and (has_numbers or len(rows[0]) > 1)) or (
        len(lines) > 2 and bool(fixed_columns(lines))
    )


def sniff_separator(lines: list[str]) -> str:
    every = [line for line in lines if line[:2] != "# "] or lines
    lines, tail = every[:_SAMPLE_LINES], every[_LAST_LINES:][-_LAST_LINES:]
    text = "\n".join(_QUOTED.sub("", line) for line in [*lines, *tail])
    scores = {
        mark: max(_score(lines, mark), _BELOW_TITLES * _has_even_run(tail, mark))
        for mark in SEPARATORS
        if mark in text
    }
    best = max(scores, key=lambda mark: scores[mark], default=ONE_COLUMN)
    score = scores.get(best, 0)
    if score <= (0 if best in lines[0] else _CONVINCING):
        return " " if _looks_aligned(aligned_sample(every)) else ONE_COLUMN
    last = lines[1:][-_FEW_LINES:] or lines
    if best == "," and "," not in lines[0]:  # the commas may be decimal marks
        if _is_one_column(lines):
            return ONE_COLUMN
        if all(_is_spaced_numbers(line, 2) for line in last):
            return " "
    if best == "\t" and all(_is_spaced_numbers(line.split("\t")[0], 3) for line in last):
        return " "
    return " " if best == "\t" and _is_tab_aligned(lines) else best


def _is_spaced_numbers(text: str, fewest: int) -> bool:
    words = words_of(text)[:_FEW_CELLS]
    numbers = sum(map(looks_numeric, words))
    return numbers >= max(fewest, len(words) - 1) and not looks_numeric(text)


def _is_tab_aligned(lines: list[str]) -> bool:
    """Rows padded with extra tabs: uneven, and wider than the header, yet with equal cells."""
    rows = [line.rstrip().split("\t") for line in lines]
    filled = {sum(map(bool, row)) for row in rows}
    return len(filled) == 1 and len(set(map(len, rows))) > 1 and all(row[0] for row in rows)


def escapes_with_backslash(lines: list[str], separator: str) -> bool:
    """As R's write.table does: a quote inside a cell is \\" and not doubled."""
    suspects = [line for line in lines if "\\" in line and _BACKSLASHED_QUOTE.search(line)]
    doubled = [line.replace('\\"', '""') for line in suspects]
    return not is_well_quoted(suspects, separator) and is_well_quoted(doubled, separator)
