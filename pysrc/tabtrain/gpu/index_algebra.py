"""Index arithmetic, simplified so that a chain of views leaves few divisions in a kernel."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Index(NamedTuple):
    """A constant, and terms of (variable, how many values it takes from 0, positive factor)."""

    terms: tuple[tuple[str, int, int], ...] = ()
    offset: int = 0

    @property
    def limit(self) -> int:
        """It is always less."""
        return self.offset + sum([(count - 1) * factor for _, count, factor in self.terms]) + 1


# Gives an index's text to the kernel, with an operation such as "/ 3u", and returns the variable.
Naming = Callable[[Index, str], str]


def variable(name: str, count: int) -> Index:
    return Index(((name, count, 1),) if count > 1 else ())


def combine(indices: Sequence[Index], factors: Sequence[int], offset: int = 0) -> Index:
    terms: list[tuple[str, int, int]] = []
    for index, factor in zip(indices, factors, strict=True):
        if factor:
            terms += [(name, count, own * factor) for name, count, own in index.terms]
            offset += index.offset * factor
    return Index(tuple(terms), offset)


def _parted(index: Index, divisor: int) -> tuple[Index, Index]:
    """high and low, such that it is high * divisor + low."""
    high = [(name, n, factor // divisor) for name, n, factor in index.terms if not factor % divisor]
    low = [term for term in index.terms if term[2] % divisor]
    return Index(tuple(high), index.offset // divisor), Index(tuple(low), index.offset % divisor)


def divide(index: Index, divisor: int, name: Naming) -> tuple[Index, Index]:
    """The quotient and the remainder."""
    high, low = _parted(index, divisor)
    if low.limit <= divisor:
        return high, low
    # With low = middle * common + rest, and the rest too small to carry, only the middle divides.
    commons = sorted({1, *(math.gcd(factor, divisor) for *_, factor in low.terms)}, reverse=True)
    common = next(each for each in commons if _parted(low, each)[1].limit <= each)
    middle, rest = _parted(low, common)
    divisor //= common
    quotient = variable(name(middle, f"/ {divisor}u"), -(-middle.limit // divisor))
    remainder = variable(name(middle, f"% {divisor}u"), divisor)
    return combine([high, quotient], [1, 1]), combine([remainder, rest], [common, 1])


def unravel(index: Index, shape: Sequence[int], name: Naming) -> list[Index]:
    coordinates = []
    for size in shape[:0:-1]:
        index, coordinate = divide(index, size, name)
        coordinates.append(coordinate)
    return [index, *reversed(coordinates)][: len(shape)]


def runs_of(shape: Sequence[int], strides: Sequence[int]) -> tuple[list[int], list[int]]:
    """The sizes and strides of the fewest axes that read the same elements."""
    sizes: list[int] = []
    steps: list[int] = []
    for size, stride in zip(shape, strides, strict=True):
        if steps and steps[-1] == size * stride:
            sizes[-1], steps[-1] = sizes[-1] * size, stride
        elif size > 1:
            sizes.append(size)
            steps.append(stride)
    return sizes, steps


def through_view(
    index: Index, shape: Sequence[int], strides: Sequence[int], offset: int, name: Naming
) -> Index:
    """From a flat index of a view to that of its source."""
    sizes, steps = runs_of(shape, strides)
    coordinates = unravel(index, sizes, name)
    for axis, (size, step) in enumerate(zip(sizes, steps, strict=True)):
        if step < 0:
            offset += (size - 1) * step
            coordinates[axis] = variable(
                name(coordinates[axis], f"* 0xffffffffu + {size - 1}u"), size
            )
    return combine(coordinates, list(map(abs, steps)), offset)
