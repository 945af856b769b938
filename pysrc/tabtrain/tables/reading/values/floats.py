"""Parses many cells of one shape as floats at once, correctly rounded.

Short numbers take the fast path of Clinger (1990), "How to read floating point numbers accurately".
Longer ones are multiplied in double-double arithmetic.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabtrain.tables.cells import Cells, Floats, Indices
from tabtrain.tables.parsing.formats import ColumnFormat, DecimalMark
from tabtrain.tables.parsing.numerals import Numeral, parse_number

_FEW_CELLS = 4  # are quicker to parse one by one
_DIGITS_IN_64_BITS = 19
EXACT_DIGITS, _EXACT_POWER = 15, 22  # the most digits and the largest power of ten a float holds
_WIDEST_POWER = 250  # no step of `_times_power_of_ten` overflows or underflows below this


def digits_like(cells: Cells, rows: Indices, example: str) -> list[NDArray[Any]]:
    """The digits of cells that have the example's shape: for each place, an array of them."""
    places = [at for at, byte in enumerate(example.encode()) if 48 <= byte <= 57]
    packed = {
        start: cells.packed(start, rows).view(np.uint8) for start in {at - at % 8 for at in places}
    }
    return [packed[at - at % 8][at % 8 :: 8] & 15 for at in places]


def _integers(digits: list[NDArray[Any]], count: int) -> NDArray[np.uint64]:
    total = np.zeros(count, np.uint64)
    for start in range(0, len(digits), 4):
        # Four digits fit in 16 bits, where numpy moves a quarter of the bytes.
        some = digits[start : start + 4]
        part = some[0].astype(np.uint16)
        for digit in some[1:]:
            part *= 10
            part += digit
        total *= 10 ** len(some)
        total += part
    return total


@cache
def _powers_of_ten() -> tuple[Floats, Floats]:
    """Each power as the nearest float, and what that float is short of it."""
    highs, lows = [], []
    for exponent in range(-_WIDEST_POWER, _WIDEST_POWER + 1):
        top, bottom = 10 ** max(exponent, 0), 10 ** max(-exponent, 0)
        highs.append(top / bottom)
        near_top, near_bottom = highs[-1].as_integer_ratio()
        lows.append((top * near_bottom - near_top * bottom) / (bottom * near_bottom))
    return np.array(highs), np.array(lows)


def _halves(x: Floats) -> tuple[Floats, Floats]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _times_power_of_ten(mantissas: NDArray[np.uint64], exponents: Any) -> Floats:
    """NaN where about 100 bits (Dekker's product) are too few to be sure of the rounding."""
    places = np.clip(exponents, -_WIDEST_POWER, _WIDEST_POWER)
    power, power_rest = (part[places + _WIDEST_POWER] for part in _powers_of_ten())
    size = mantissas.astype(np.float64)
    size_rest = (mantissas - size.astype(np.uint64)).view(np.int64).astype(np.float64)
    product = size * power
    (a, b), (c, d) = _halves(size), _halves(power)
    rest = ((a * c - product) + a * d + b * c) + b * d + (size * power_rest + size_rest * power)
    doubt = product * 2.0**-96
    lowest, highest = product + (rest - doubt), product + (rest + doubt)
    return np.where((lowest == highest) & (places == exponents), lowest, np.nan)


def numbers_like(
    cells: Cells,
    rows: Indices,
    example: str,
    numeral: Numeral,
    decimal: DecimalMark,
    form: ColumnFormat,
) -> Floats:
    """What `parse_number` gives for each cell, if all have the shape of the example."""

    def one_by_one(some: Indices) -> Floats:
        parse = cache(lambda text: parse_number(text, decimal, form))
        return np.array([*map(parse, cells.take(some).texts())])

    if len(rows) <= _FEW_CELLS or numeral.bound:  # a column has few different bounds
        return one_by_one(rows)
    digits = digits_like(cells, rows, example)
    length = len(numeral.whole) + len(numeral.fraction)
    if len(digits) != length + len(numeral.exponent.lstrip("+-")):  # some digits are not ASCII
        return one_by_one(rows)
    surplus = max(length - _DIGITS_IN_64_BITS, 0)
    mantissas = _integers(digits[surplus:length], len(rows))
    power = -len(numeral.fraction) + numeral.power
    if length <= EXACT_DIGITS and not numeral.exponent and 0 <= -power <= _EXACT_POWER:
        values = mantissas.view(np.int64) / float(10**-power)  # both exact, so one rounding
        return 0.0 - values if numeral.negative else values
    written = _integers(digits[length:], len(rows)).astype(np.intp) if numeral.exponent else 0
    sign = -1 if "-" in numeral.exponent else 1
    values = _times_power_of_ten(mantissas, power + sign * written)
    for digit in digits[:surplus]:
        values[digit != 0] = np.nan
    if numeral.negative:
        values = 0.0 - values
    unsure = np.flatnonzero(np.isnan(values))
    values[unsure] = one_by_one(rows[unsure])
    return values
