"""Collects a learner's features one at a time."""

from dataclasses import dataclass, field

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.tables.predicting.features import Calendar, Features, Logarithm, OneHot, Ramps


@dataclass
class FeatureList:
    calendar: tuple[Calendar, ...] = ()
    logs: tuple[Logarithm, ...] = ()
    ramps: list[tuple[float, ...]] = field(default_factory=list)
    levels: list[Array] = field(default_factory=list)  # rows of source, level, share and count

    def add_ramp(
        self, source: int, center: float, scale: float, low: float, high: float, fill: float = 0.0
    ) -> None:
        """low, high and fill are on the scaled side."""
        self.ramps.append((source, center, scale, low, high, fill))

    def add_missing_indicator(self, source: int) -> None:
        self.add_ramp(source, 0, 1, 0, 0, fill=1)

    def add_levels(self, source: int, values: Array, skip_first: bool, least: int = 1) -> None:
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp))
        seen = np.flatnonzero(counts >= least)
        if skip_first or len(seen) == np.count_nonzero(counts) <= 2:
            seen = seen[1:]
        if len(seen):
            shares = counts[seen] / counts.sum()
            self.levels.append(np.array([np.full(len(seen), source), seen, shares, counts[seen]]))

    def features(self, most_levels: int = 0) -> Features:
        """Only the commonest levels get a feature each. An unknown level gets their shares."""
        if not self.ramps and not self.levels:
            self.add_ramp(0, 0, 1, 0, 0)  # a learner needs a feature, even if it is always 0
        levels = np.concatenate([np.empty((4, 0)), *self.levels], axis=1)
        kept = np.sort(np.argsort(-levels[3], kind="stable")[:most_levels])
        source, level, share = levels[:3].take(kept, axis=1)
        ramps = np.array(self.ramps, np.float64).reshape(-1, 6).T.copy()
        return Features(
            self.calendar,
            Ramps(ramps[0].astype(np.int32), *ramps[1:]),
            OneHot(source.astype(np.int32), level, share),
            logs=self.logs,
        )
