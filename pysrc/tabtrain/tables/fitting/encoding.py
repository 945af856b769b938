"""Learning how to fill, scale and encode the inputs."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array
from tabtrain.tables.fitting.problem import Problem, mean_and_spread
from tabtrain.tables.predicting.features import (
    CALENDAR_LEVELS,
    Calendar,
    Features,
    Indicators,
    Ramps,
)
from tabtrain.tables.reading.steps import Steps

# No matrix of features holds many more values than this, or is much wider.
MAX_VALUES = 24_000_000
MAX_INDICATORS = 1_000
VALUES_AT_ONCE = 1 << 18


@dataclass
class FeatureList:
    """Collects features one at a time."""

    calendar: tuple[Calendar, ...]
    ramps: list[tuple[float, ...]] = field(default_factory=list)
    levels: list[tuple[float, int, int, float]] = field(default_factory=list)

    def add_ramp(
        self, source: int, center: float, scale: float, low: float, high: float, fill: float = 0.0
    ) -> None:
        """low, high and fill are on the scaled side."""
        self.ramps.append((source, center, scale, low, high, fill))

    def add_gap(self, source: int) -> None:
        """A feature that is 1 where the cell is empty."""
        self.add_ramp(source, 0, 1, 0, 0, fill=1)

    def add_levels(self, source: int, values: Array, skip_first: bool, least: int = 1) -> None:
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp))
        seen = np.flatnonzero(counts >= least)
        skip_first = skip_first or len(seen) == int(np.count_nonzero(counts)) <= 2
        for level in seen[skip_first:].tolist():
            self.levels.append((-int(counts[level]), source, level, counts[level] / counts.sum()))

    def features(self, most_levels: int) -> Features:
        """Only the commonest levels get a feature each. An unknown level gets their shares."""
        if not self.ramps and not self.levels:
            self.add_ramp(0, 0, 1, 0, 0)  # a learner needs a feature, even if it is always 0
        kept = sorted(each[1:] for each in sorted(self.levels)[:most_levels])
        source, level, share = np.array(kept, np.float64).reshape(-1, 3).T.copy()
        ramps = np.array(self.ramps, np.float64).reshape(-1, 6).T.copy()
        return Features(
            self.calendar,
            Ramps(ramps[0].astype(np.int32), *ramps[1:]),
            Indicators(source.astype(np.int32), level, share),
        )


def sources(problem: Problem) -> tuple[tuple[Calendar, ...], list[tuple[Array, bool]]]:
    """The useful parts of dates, and for each input and part its cells and if it is a category."""
    found = [(problem.cells[at], each.is_category) for at, each in enumerate(problem.inputs)]
    calendar = []
    for at, each in enumerate(problem.inputs):
        if each.format.kind != "date":
            continue
        # A cycle can only be told from a trend once it has come round again.
        for (unit, levels), days in zip(CALENDAR_LEVELS.items(), (14, 400, 2), strict=True):
            if each.high - each.low >= days and problem.rows >= 5 * levels:
                part = Calendar(at, unit)
                values = part.derive(problem.cells)
                if np.fmin.reduce(values) < np.fmax.reduce(values):
                    calendar.append(part)
                    found.append((values, True))
    return tuple(calendar), found


def standard_features(
    problem: Problem,
    reach: Literal["range", "near", "far", "any"],
    reference_levels: bool = False,
    most_levels: int = MAX_INDICATORS,
    least_gaps: int = 1,
) -> Steps[Features]:
    """Numbers in standard deviations from their mean, and one feature for each level.

    reach is how far beyond the training range a number still counts. With reference_levels, each
    category's first level gets no feature, so that least squares has one solution.
    """
    calendar, columns = sources(problem)
    found = FeatureList(calendar)
    for source, (values, is_category) in enumerate(columns):
        present = values[~np.isnan(values)]
        if is_category:
            found.add_levels(source, values, reference_levels)
        elif not len(present) or present.min() == present.max():
            found.add_ramp(source, 0, 1, 0, 0)
        else:
            center, scale = mean_and_spread(present)
            low, high = (
                float(end) / scale - center / scale for end in (present.min(), present.max())
            )
            beyond = {"range": 0, "near": (high - low) / 4, "far": 1e6, "any": 1e100}[reach]
            found.add_ramp(source, center, scale, low - beyond, high + beyond)
        if not is_category and 0 < len(present) <= len(values) - least_gaps:
            found.add_gap(source)
        yield source / len(columns)
    room = max(MAX_VALUES // problem.rows - len(found.ramps), 8)
    return found.features(min(most_levels, room))


def encode(features: Features, cells: Array, dtype: DTypeLike) -> Steps[Array]:
    """The features as a matrix of shape (rows, features)."""
    rows = cells.shape[1]
    matrix = np.empty((rows, features.width), dtype)
    size = max(VALUES_AT_ONCE // features.width, 1)
    for start in range(0, rows, size):
        matrix[start : start + size] = features.apply(cells[:, start : start + size]).T
        yield start / rows
    return matrix
