"""Factorizes cells by hashing: those that are spelled alike, or that have one shape.

A shape is a cell's pattern with its digits masked, so $12.50 and $99.95 have the same. Python then
looks at one cell of each group, and numpy does the rest.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabtrain.steps import Steps
from tabtrain.tables.cells import PADDING, Cells, Indices, Packed, blocks

_FEW_CELLS = 48  # are quicker to compare in Python
_ALL_BITS = np.uint64(2**64 - 1)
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
        return list(np.bincount(self.codes, minlength=len(self.texts)).tolist())


def shape_of(text: str) -> str:
    """Cells of one shape have the same syntax. A leading zero is syntax: 0,123 is no thousand."""
    return text.translate(_DIGITS_TO_ONES) + ("0" if _FIRST_DIGIT_IS_ZERO.match(text) else "1")


def _mask_digits(packed: list[Packed]) -> None:
    """What `shape_of` does, to eight bytes at a time."""
    for place, eight in enumerate(packed):
        low = eight ^ np.uint64(0x30 * _EACH_BYTE)  # digits are now the bytes below ten
        above_nine = ((low & np.uint64(0x7F * _EACH_BYTE)) + np.uint64(0x76 * _EACH_BYTE)) | low
        digits = (~above_nine >> 7) & np.uint64(_EACH_BYTE)
        first = digits & -digits
        if place == 0:
            no_digit_yet = digits == 0
        else:
            first *= no_digit_yet
            no_digit_yet &= digits == 0
        first *= (eight & (first * 15)) == 0
        eight &= ~(digits * 15)
        eight |= digits ^ first


def _first_equal(packed: list[Packed], mixers: tuple[np.uint64, ...] = _MIXERS) -> Indices:
    """For each cell, the first that equals it. Where hashes collide it stands alone."""
    count = len(packed[0])
    own = np.arange(count)
    mixed = packed[0] * mixers[0]
    for eight in packed[1:]:
        mixed = ((mixed >> 32) ^ mixed ^ eight) * mixers[0]
    bits = count.bit_length() + 1
    slots = (mixed >> (64 - bits)).astype(np.intp)
    table = np.empty(1 << bits, np.intp)
    table[slots[::-1]] = own[::-1]  # the last write stays
    leaders = table[slots]
    differs = packed[0] != packed[0][leaders]
    for eight in packed[1:]:
        differs |= eight != eight[leaders]
    lost = np.flatnonzero(differs)
    if len(lost) > _FEW_CELLS and mixers[1:]:
        leaders[lost] = lost[_first_equal([eight[lost] for eight in packed], mixers[1:])]
    else:
        leaders[lost] = lost
    return leaders


def _split_block(cells: Cells, by_shape: bool) -> tuple[Indices, Indices, list[str]]:
    """Each cell's leader, the leaders, and their texts. Equal cells may have different leaders."""
    if cells.numbers is not None:
        # Numbers that are already parsed have a spelling, but no shape to parse them by.
        cells = replace(cells, numbers=None) if by_shape else Cells.from_texts(cells.texts())
    own = np.arange(len(cells))
    if len(cells) <= _FEW_CELLS:
        return own, own, cells.texts()
    lengths = cells.ends - cells.starts
    long = np.flatnonzero(lengths > PADDING)
    lengths[long] = PADDING
    packed = [
        cells.packed(start) & ~(_ALL_BITS << (np.maximum(lengths - start, 0) * 8).astype(np.uint64))
        for start in range(0, max(int(lengths.max()), 1), 8)
    ]
    if by_shape:
        _mask_digits(packed)
    if len(long):
        packed.append(np.zeros(len(cells), np.uint64))
        packed[-1][long] = long + 1
    leaders = _first_equal(packed)
    chosen = np.flatnonzero(leaders == own)
    if by_shape or len(long):
        return leaders, chosen, cells.take(chosen).texts()
    # One decoding of all the texts is several times faster than one for each.
    spellings = np.stack([eight[chosen] for eight in packed], axis=1).view(f"S{8 * len(packed)}")
    return leaders, chosen, b"\0".join(spellings.ravel().tolist()).decode().split("\0")


def group_cells(cells: Cells, *, by_shape: bool = False) -> Steps[Groups]:
    """Groups are numbered in the order of their first rows."""
    codes = np.empty(len(cells), np.int32)
    known: dict[str, int] = {}
    examples: dict[int, str] = {}
    for block in blocks(len(cells)):
        leaders, chosen, texts = _split_block(cells.take(block), by_shape)
        keys = map(shape_of, texts) if by_shape else texts
        found = [known.setdefault(key, len(known)) for key in keys]
        if by_shape:
            for code, text in zip(found, texts, strict=True):
                examples.setdefault(code, text)
        codes[block][chosen] = found
        codes[block] = codes[block][leaders]
        yield block.stop / len(cells)
    return Groups(codes, list(examples.values() if by_shape else known))
