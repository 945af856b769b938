"""Finds the cells that are spelled alike, or alike but for their digits.

Python then looks at one cell of each group, and numpy does the rest.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabtrain.tables.reading.cells import PADDING, Cells, Indices, blocks
from tabtrain.tables.reading.steps import Steps

Words = NDArray[np.uint64]

_FEW_CELLS = 48
# For each eight bytes of a cell, and each length of cell, the bits that belong to the cell.
_OWN_BITS = np.array(
    [
        [256 ** min(max(length - start, 0), 8) - 1 for length in range(PADDING + 1)]
        for start in range(0, PADDING, 8)
    ],
    np.uint64,
)
_MIXERS = (np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F))
_EACH_BYTE = 0x0101010101010101
_DIGITS_TO_ONES = str.maketrans("023456789", "111111111")
_FIRST_DIGIT_IS_ZERO = re.compile("[^0-9]*+0")


class Groups(NamedTuple):
    codes: NDArray[np.int32]
    """Each cell's group."""
    texts: list[str]
    """A cell from each group."""

    def counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.codes, minlength=len(self.texts)).tolist()
        return counts


def shape_of(text: str) -> str:
    """Cells of one shape have the same syntax. A leading zero is syntax: 0,123 is no thousand."""
    return text.translate(_DIGITS_TO_ONES) + ("0" if _FIRST_DIGIT_IS_ZERO.match(text) else "1")


def _blur_digits(words: list[Words]) -> None:
    """What `shape_of` does, to eight bytes at a time."""
    for place, word in enumerate(words):
        low = word ^ np.uint64(0x30 * _EACH_BYTE)  # digits are now the bytes below ten
        above_nine = ((low & np.uint64(0x7F * _EACH_BYTE)) + np.uint64(0x76 * _EACH_BYTE)) | low
        digits = (~above_nine >> 7) & np.uint64(_EACH_BYTE)
        first = digits & -digits
        if place == 0:
            no_digit_yet = digits == 0
        else:
            first *= no_digit_yet
            no_digit_yet &= digits == 0
        first *= (word & (first * 15)) == 0
        word &= ~(digits * 15)
        word |= digits ^ first


def _leaders(words: list[Words], mixers: tuple[np.uint64, ...] = _MIXERS) -> Indices:
    """For each cell, an equal cell that stands for it. Where hashes collide it stands alone."""
    count = len(words[0])
    own = np.arange(count)
    mixed = words[0] * mixers[0]
    for word in words[1:]:
        mixed = ((mixed >> 32) ^ mixed ^ word) * mixers[0]
    bits = count.bit_length() + 1
    slots = (mixed >> (64 - bits)).astype(np.intp)
    table = np.empty(1 << bits, np.intp)
    table[slots] = own
    leaders = table.take(slots)
    differs = words[0] != words[0].take(leaders)
    for word in words[1:]:
        differs |= word != word.take(leaders)
    lost = np.flatnonzero(differs)
    if len(lost) > _FEW_CELLS and mixers[1:]:
        leaders[lost] = lost[_leaders([word[lost] for word in words], mixers[1:])]
    else:
        leaders[lost] = lost
    return leaders


def _split_block(cells: Cells, by_shape: bool) -> tuple[Indices, list[str]]:
    """Groups that may repeat each other, but never join cells that differ."""
    if cells.numbers is not None:
        cells = Cells.from_texts(cells.texts())
    own = np.arange(len(cells))
    if len(cells) <= _FEW_CELLS:
        return own, cells.texts()
    lengths = cells.ends - cells.starts
    long = np.flatnonzero(lengths > PADDING)
    lengths[long] = PADDING
    words = [
        cells.fetch("<u8", start) & _OWN_BITS[start // 8].take(lengths)
        for start in range(0, max(int(lengths.max()), 1), 8)
    ]
    if by_shape:
        _blur_digits(words)
    if len(long):
        words.append(np.zeros(len(cells), np.uint64))
        words[-1][long] = long + 1
    leaders = _leaders(words)
    chosen = np.flatnonzero(leaders == own)
    own[chosen] = np.arange(len(chosen))
    return own.take(leaders), cells.take(chosen).texts()


def group_by_spelling(cells: Cells) -> Steps[Groups]:
    codes = np.empty(len(cells), np.int32)
    known: dict[str, int] = {}
    for block in blocks(len(cells)):
        local, texts = _split_block(cells.take(block), by_shape=False)
        found = [known.setdefault(text, len(known)) for text in texts]
        codes[block] = np.array(found, np.int32).take(local)
        yield block.stop / len(cells)
    return Groups(codes, list(known))


class Shapes:
    """Groups a column by shape, a block at a time, so that the caller can give up early."""

    def __init__(self, cells: Cells) -> None:
        self._cells = Cells(cells.buffer, cells.starts, cells.ends)
        self._known: dict[str, int] = {}
        self.groups = Groups(np.empty(len(cells), np.int32), [])

    def add(self, block: slice) -> None:
        local, texts = _split_block(self._cells.take(block), by_shape=True)
        found = []
        for text in texts:
            found.append(self._known.setdefault(shape_of(text), len(self._known)))
            if len(self._known) > len(self.groups.texts):
                self.groups.texts.append(text)
        self.groups.codes[block] = np.array(found, np.int32).take(local)
