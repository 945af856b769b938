"""Fixed-width and whitespace-delimited text, rewritten with one tab between cells."""

import re
from collections import Counter

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.tables.limits import SPARE_ROWS, check_shape, check_size
from tabtrain.tables.reading.text.tokenizer import CHUNK_BYTES, end_of_line
from tabtrain.tables.reading.values.parser import looks_numeric

_WORD = re.compile(r'"(?:\\"(?![ \t]|$)|""|[^"])*+"|[^ \t]+')
_PHRASE = re.compile(r'"[^"]*"|[^ \t]+(?: [^ \t]+)*')
_RULE = re.compile(r"[-=+ \t]*")
_LONGEST_FIXED_LINE = 20_000  # lines are laid in an array as wide as the longest


def words_of(line: str) -> list[str]:
    return _WORD.findall(line)


def is_single_spaced(lines: list[str]) -> bool:
    """Whether each space is a separator, so that two in a row enclose an empty cell."""
    spaces = {_WORD.sub("", line).count(" ") for line in lines}
    counts = [len(words_of(line)) for line in lines]
    return len(set(counts)) > 1 and spaces == {counts[0] - 1}


def _without_comments(data: bytes, sample: list[str]) -> tuple[bytes, list[str]]:
    """numpy.savetxt writes the header as the last comment above the data."""
    lines = [line for line in sample if not line.startswith("# ")]
    if not lines or len(lines) == len(sample):
        return data, sample
    above, first = sample[: sample.index(lines[0])], words_of(lines[0])
    if above and len(words_of(above[-1])) - 1 == len(first) and any(map(looks_numeric, first)):
        lines.insert(0, "  " + above[-1][2:])
        data = data.replace(above[-1].encode(), lines[0].encode(), 1)
    return re.sub(rb"(?<![^\r\n])# [^\r\n]*", b"", data), lines


def _is_even(counts: list[int]) -> bool:
    """Whether the lines below any title and header, and above any footer, have equal counts."""
    usual = Counter(counts).most_common(1)[0][0]
    first, last = counts.index(usual), len(counts) - counts[::-1].index(usual)
    return usual > 1 and set(counts[first:last]) == {usual} and last - first > len(counts) / 2


def fixed_columns(lines: list[str]) -> list[int]:
    """Where cells start, if gaps run down through every line and some are wider than a space."""
    length = max(map(len, lines))
    if length > _LONGEST_FIXED_LINE or not any("  " in line.strip() for line in lines):
        return []
    used = np.array(lines, f"U{length}").view(np.uint32).reshape(-1, length).max(axis=0) > 32
    starts: list[int] = np.flatnonzero(used & ~np.append(False, used[:-1])).tolist()
    # One space on the same spot of a few lines is chance, as in "New York" over "San Jose".
    cuts = [0] + [
        start
        for start in starts[1:]
        if any("  " in line.rstrip()[max(start - 2, 0) : start + 1] for line in lines)
        or lines[0][start : start + 1].strip()
    ]
    return cuts if len(cuts) > 1 else []


def _squeeze(text: bytes, narrowest: int) -> bytes:
    """One tab for each gap that is outside quotes and at least this wide. For 0, each space."""
    chars = np.frombuffer(text + b"\n", np.uint8).copy()
    is_end = (chars == 10) | (chars == 13)
    is_gap = (chars == 32) | (chars == 9)
    if b'"' in text:
        opened = np.logical_xor.accumulate(chars == 34)
        line_lengths = np.diff(np.flatnonzero(is_end), prepend=-1)
        is_gap &= opened == np.repeat(np.append(False, opened[is_end][:-1]), line_lengths)
    if not narrowest:
        chars[is_gap] = 9
        return bytes(chars[:-1])
    starts, ends = np.flatnonzero(np.diff(is_gap, prepend=False)).reshape(-1, 2).T
    inner = ~is_end[starts - 1] & ~is_end[ends]
    narrow = (ends - starts < narrowest) & (chars[starts] == 32)
    chars[starts[inner & ~narrow]] = 9
    is_gap[starts[inner]] = False
    return bytes(chars[~is_gap][:-1])


def _cut(text: bytes, cuts: list[int]) -> bytes:
    spans = list(zip(cuts, [*cuts[1:], None], strict=True))
    lines = [line.decode().expandtabs() for line in text.splitlines()]
    check_shape(len(lines), len(cuts), SPARE_ROWS)
    for line in lines:
        if any(line[cut - 1 : cut].strip() for cut in cuts[1:] if line[cut : cut + 1].strip()):
            raise TabtrainError(
                f"The columns do not line up at {line.strip()[:40]!r}. Save the table as CSV."
            )
    rows = ("\t".join(line[a:b].strip() for a, b in spans) if line else "" for line in lines)
    return "".join(row + "\n" for row in rows).encode()


def to_tabs(data: bytes, sample: list[str]) -> Steps[tuple[bytes, bool]]:
    """The rewritten text, and whether it was split at whitespace, and not at fixed widths."""
    data, sample = _without_comments(data, sample)
    lines = [line for line in sample if not _RULE.fullmatch(line)] or [""]
    words = [len(words_of(line)) for line in lines]
    phrases = [len(_PHRASE.findall(line)) for line in lines]
    narrowest, cuts = 1, []
    if is_single_spaced(lines):
        narrowest = 0
    elif len(set(words)) > 1 and any("  " in line or "\t" in line for line in lines):
        if len(set(phrases)) == 1 and phrases[0] > 1:
            narrowest = 2
        elif not _is_even(words) or words[0] > words[-1] or words[-1] < words[len(words) // 2]:
            cuts = fixed_columns([line.expandtabs() for line in lines])
            narrowest = 2 if _is_even(phrases) and not _is_even(words) else 1
    position = max(data.find(sample[0].encode()), 0)  # a preamble keeps its sentences whole
    parts, size = [_squeeze(data[:position], 2)], 0
    while position < len(data):
        stop = end_of_line(data, min(position + CHUNK_BYTES, len(data) - 1))
        text, position = data[position:stop], stop
        parts.append(_cut(text, cuts) if cuts else _squeeze(text, narrowest))
        size += len(parts[-1])
        check_size(size, "With its empty cells the table is")
        yield position / len(data)
    return b"".join(parts), not cuts
