"""Sources: rows of cells that hold measures or levels, and the features that each learner gets."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.stats.clipping import robust_mean_and_std
from tabtrain.stats.moments import mean_and_std
from tabtrain.tables.features.feature_list import FeatureList
from tabtrain.tables.predicting.features import Logarithm

# A feature that marks fewer rows than this only lets a learner memorise them.
LEAST_ROWS = 5
_FARTHEST = 6  # standard deviations that a network sees
_SORTED_ROWS = 20_000  # enough to place quantiles
_MOST_TREE_ONE_HOT = 12  # levels of one category; with more, trees get only its target encoding
# How far beyond the training range a number still counts.
Reach = Literal["range", "near", "far", "any"]


@dataclass(frozen=True)
class Standard:
    """How to make standard features: standardised numbers, and one-hot levels."""

    reach: Reach
    reference_levels: bool = False
    """Leave out each category's first level, so that least squares has one solution."""
    least_missing: int = 1
    """How many empty cells earn a number a feature that marks them."""
    most_levels: int = 1_000


@dataclass(frozen=True, eq=False)
class Measures:
    """Cells that have an order and a size."""

    row: int
    values: Array
    log: Logarithm | None = None
    """Set if the row is derived from an input's."""

    @property
    def input(self) -> int:
        return self.log.source if self.log else self.row

    def as_cells(self, values: Array) -> Array:
        """The input's cells that give these values."""
        return np.exp(np.minimum(values, 700)) - self.log.offset if self.log else values

    @property
    def present(self) -> Array:
        return np.asarray(self.values[~np.isnan(self.values)])

    def add_standard(self, found: FeatureList, how: Standard) -> None:
        present = self.present
        if not len(present) or present.min() == present.max():
            found.add_ramp(self.row, 0, 1, 0, 0)
        else:
            center, scale = mean_and_std(present)
            low, high = _scaled_ends(present, center, scale)
            beyond = {"range": 0, "near": (high - low) / 4, "far": 1e6, "any": 1e100}[how.reach]
            found.add_ramp(self.row, center, scale, low - beyond, high + beyond)
        if 0 < len(present) <= len(self.values) - how.least_missing:
            found.add_missing_indicator(self.row)

    def add_for_trees(self, found: FeatureList) -> None:
        """An empty cell sorts below every number."""
        present = self.present
        if not len(present):
            return
        center, scale = robust_mean_and_std(_ordered_sample(present))
        low, high = _scaled_ends(present, center, scale)
        low, high = max(low, -1e30), min(high, 1e30)
        has_missing = len(self.values) - len(present) >= LEAST_ROWS
        found.add_ramp(self.row, center, scale, low, high, fill=2 * low - 1 if has_missing else 0)
        if has_missing:
            found.add_missing_indicator(self.row)

    def add_for_networks(self, found: FeatureList, segments: int) -> None:
        """The number, and its piecewise-linear encoding (Gorishniy and others 2022)."""
        present = self.present
        if not len(present):
            return
        ordered = _ordered_sample(present)
        center, scale = robust_mean_and_std(ordered)
        low, high = _scaled_ends(present, center, scale)
        found.add_ramp(self.row, center, scale, max(low - 1, -_FARTHEST), min(high + 1, _FARTHEST))
        places = np.linspace(0, len(ordered) - 1, segments + 1).astype(np.intp)
        halves = sorted({*(ordered[places] / 2).tolist()})  # halves cannot overflow
        for start, end in pairwise(halves if len(halves) > 2 else ()):
            width = min(max(2 * (end - start), 1e-300), 1e308)
            found.add_ramp(self.row, start + end, width, -0.5, 0.5)
        if len(self.values) - len(present) >= LEAST_ROWS:
            found.add_missing_indicator(self.row)


@dataclass(frozen=True, eq=False)
class Levels:
    """Cells that are positions among `count` levels."""

    row: int
    values: Array
    count: int
    in_order: bool = False
    """Whether neighbouring levels are alike, as months are."""

    def add_standard(self, found: FeatureList, how: Standard) -> None:
        found.add_levels(self.row, self.values, how.reference_levels)

    def add_for_trees(self, found: FeatureList) -> None:
        if self.count <= _MOST_TREE_ONE_HOT:
            found.add_levels(self.row, self.values, False)
        if self.in_order:
            found.add_ramp(self.row, 0, 1, 0, self.count)

    def add_for_networks(self, found: FeatureList, segments: int) -> None:
        found.add_levels(self.row, self.values, False, least=1 if self.count <= 30 else LEAST_ROWS)


Source = Measures | Levels


def _ordered_sample(values: Array) -> Array:
    return np.sort(values[:: len(values) // _SORTED_ROWS + 1])


def _scaled_ends(values: Array, center: float, scale: float) -> tuple[float, float]:
    shift = center / scale
    return float(values.min()) / scale - shift, float(values.max()) / scale - shift
