"""Seeded random arrays that are the same in every browser and on every desktop.

numpy.random promises no such thing across versions, and would add its nine extension modules to
start-up. The standard library's Mersenne Twister supplies the bits instead.
"""

import math
import random

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError

Shape = int | tuple[int, ...]


def set_random_seed(seed: int) -> None:
    """Make all that follows repeat: models without a seed, and Python's and numpy's generators."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise TabtrainError(f"Expected a whole number from 0 to 2**32 - 1, but got {seed!r}.")
    random.seed(int(seed))
    np.random.seed(seed)


class Random:
    """A stream of random numbers. Streams of one seed with different names are independent."""

    def __init__(self, seed: int | None = None, stream: str = "") -> None:
        self.seed = random.getrandbits(32) if seed is None else seed
        self._source = random.Random(f"{self.seed}/{stream}")

    @property
    def state(self) -> Array:
        """How far the stream has come. Assign it to go on from there."""
        return np.array(self._source.getstate()[1], np.uint32)

    @state.setter
    def state(self, state: Array) -> None:
        self._source.setstate((random.Random.VERSION, tuple(state.tolist()), None))

    def bits(self, shape: Shape) -> Array:
        """Uniform 32-bit unsigned integers."""
        count = shape if isinstance(shape, int) else math.prod(shape)
        return np.frombuffer(self._source.randbytes(4 * count), "<u4").reshape(shape)

    def uniform(self, shape: Shape, low: float = 0.0, high: float = 1.0) -> Array:
        """Float64 values strictly between low and high."""
        return (self.bits(shape) + 0.5) * ((high - low) / 2**32) + low

    def integers(self, shape: Shape, below: int) -> Array:
        return self.uniform(shape, 0, below).astype(np.intp)

    def normal(self, shape: Shape) -> Array:
        """By the Box-Muller transform."""
        radius = np.sqrt(-2 * np.log(self.uniform(shape)))
        values: Array = radius * np.cos(self.uniform(shape, 0, 2 * math.pi))
        return values

    def truncated_normal(self, shape: Shape) -> Array:
        """Standard normal values, drawn again while they lie beyond two deviations."""
        values = self.normal(shape)
        while count := int(np.count_nonzero(outside := np.abs(values) > 2)):
            values[outside] = self.normal(count)
        return values

    def permutation(self, count: int) -> Array:
        # Only a stable sort orders equal keys the same way on every processor. It is also a
        # radix sort for 16-bit keys, so two passes over the halves beat one over the whole.
        low, high = np.frombuffer(self._source.randbytes(4 * count), "<u2").reshape(2, count)
        order: Array = low.argsort(kind="stable")
        return np.asarray(order.take(high.take(order).argsort(kind="stable")))
