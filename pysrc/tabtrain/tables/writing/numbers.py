"""`spell_numbers` for whole arrays: the same twelve digits, several times sooner.

Each number is written in full into 32 bytes, with the decimal mark in the middle. Its text is the
span from its first digit that is not a zero to its last.
"""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.writing.spans import Spans, from_texts, look_up
from tabtrain.tables.writing.spelling import spell_numbers

_DIGITS, _PLACES = 12, 15  # significant, and after the mark
_WIDTH, _MARK = 32, 16
_LEAST_PLAIN, _LEAST_EXPONENT = -4, -99  # below the first, there is an exponent of two digits
_POWERS = 10.0 ** np.arange(_DIGITS - _LEAST_EXPONENT)
_WHOLE_POWERS = 10 ** np.arange(_PLACES + 1, dtype=np.int64)
_FOURS = (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10).astype(np.uint8)
_FOUR_DIGITS = (_FOURS + ord("0")).view(np.uint32).ravel()
# How many of four digits reach to the last that is not a zero. Very negative if none does.
_DIGITS_USED = np.where(_FOURS > 0, [1, 2, 3, 4], -_WIDTH).max(axis=1).astype(np.int32)
_SURE = 0.499  # nearer to a half than this, the product's own rounding could decide the last digit


def _fours(numbers: Array, count: int) -> list[Array]:
    """Groups of four digits, from the highest."""
    groups = []
    for _ in range(count - 1):
        higher = numbers // 10_000
        groups.append((numbers - higher * 10_000).astype(np.intp))
        numbers = higher
    return [numbers.astype(np.intp), *groups[::-1]]


def spell_array(values: Array, mark: str) -> Spans:
    """NaN is empty."""
    flat = values.ravel()
    size = np.abs(flat)
    with np.errstate(all="ignore"):
        logarithm = np.floor(np.log10(size))
        logarithm[~np.isfinite(logarithm)] = 0
        exponent = logarithm.clip(_LEAST_EXPONENT, _DIGITS - 1).astype(np.intp)
        scaled = size * _POWERS.take(_DIGITS - 1 - exponent)
        rounded = np.rint(scaled)
        usual = (scaled >= 10 ** (_DIGITS - 1)) & (rounded < 10**_DIGITS)
        usual = (usual & (np.abs(scaled - rounded) < _SURE)) | (size == 0)
    digits = np.where(usual, rounded, 0).astype(np.int64)
    shown = np.where(exponent < _LEAST_PLAIN, 0, exponent)
    whole, fraction = np.divmod(digits, _WHOLE_POWERS.take(_DIGITS - 1 - shown))
    fraction *= _WHOLE_POWERS.take(shown - _LEAST_PLAIN)

    words = np.empty((len(flat), _WIDTH // 4), np.uint32)
    for place, group in enumerate(_fours(whole, 3), 1):
        words[:, place] = look_up(_FOUR_DIGITS, group)
    after = np.zeros(len(flat), np.intp)  # bytes in use from the mark on
    for place, group in enumerate(_fours(fraction, 4)):
        words[:, _MARK // 4 + place] = look_up(_FOUR_DIGITS, group)
        np.maximum(after, look_up(_DIGITS_USED, group) + 4 * place, out=after)
    data = words.view(np.uint8).ravel()
    data[_MARK::_WIDTH] = ord(mark)

    marks = np.arange(_MARK, len(data), _WIDTH)
    starts, ends = marks - 1 - np.maximum(shown, 0) - np.signbit(flat), marks + after
    data[starts[np.signbit(flat)]] = ord("-")
    small = np.flatnonzero(exponent < _LEAST_PLAIN)
    tens, ones = np.divmod(-exponent[small], 10)
    data[ends[small]], data[ends[small] + 1] = b"e-"
    data[ends[small] + 2], data[ends[small] + 3] = tens + ord("0"), ones + ord("0")
    ends[small] += 4

    spans = Spans(data, starts, np.where(np.isnan(flat), 0, ends - starts))
    if len(rare := np.flatnonzero(~usual & ~np.isnan(flat))):
        texts = (text.replace(".", mark) for text in spell_numbers(flat[rare]))
        spans = spans.replaced(rare, from_texts(texts))
    return Spans(spans.data, *(each.reshape(values.shape) for each in spans[1:]))
