"""The learned imputation, scaling and encoding that turn cells into a matrix of features."""

import sys
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.modelfile.keys import StoredAs

if sys.platform == "emscripten":
    # tabtrain.builder.simd generates these.
    from tabtrain_simd import apply_indicators as _apply_indicators
    from tabtrain_simd import apply_ramps as _apply_ramps
else:
    _apply_indicators: Any = None
    _apply_ramps: Any = None

CalendarUnit = Literal["weekday", "month", "hour"]
CALENDAR_LEVELS: dict[CalendarUnit, int] = {"weekday": 7, "month": 12, "hour": 24}
_CYCLE_DAYS = 146_097  # in 400 years, after which the calendar repeats


@cache
def _months() -> Array:
    """Of each day in the cycle that starts in 1970."""
    firsts = np.arange(400 * 12 + 1).astype("datetime64[M]").astype("datetime64[D]")
    months = (np.arange(400 * 12) % 12).astype(np.uint8)
    return np.repeat(months, np.diff(firsts).astype(np.intp))


def _remainder(whole: Array, divisor: int) -> Array:
    """Several times quicker than % is for floats."""
    return np.asarray(whole - np.floor(whole / divisor) * divisor)


@dataclass(frozen=True)
class Calendar:
    """A category derived from a date input. It is one more row of cells, after the inputs."""

    source: int
    unit: CalendarUnit

    def derive(self, cells: Array) -> Array:
        """Monday, January and midnight are 0."""
        days = cells[self.source]
        whole = np.floor(days)
        if self.unit == "weekday":
            return _remainder(whole + 3, 7)
        if self.unit == "hour":
            return _remainder(np.floor((days - whole) * 24 + 1e-6), 24)
        day = _remainder(whole, _CYCLE_DAYS)
        with np.errstate(invalid="ignore"):
            return np.where(np.isnan(day), np.nan, _months().take(day.astype(np.intp), mode="clip"))


@dataclass(frozen=True)
class Logarithm:
    """ln(max(cell + offset, floor)). It is one more row of cells, after the calendar's."""

    source: int
    offset: float
    floor: float

    def derive(self, cells: Array) -> Array:
        return np.asarray(np.log(np.maximum(cells[self.source] + self.offset, self.floor)))


@dataclass(frozen=True, eq=False)
class Ramps:
    """Clipped standardisation: (cell - center) / scale between low and high, or fill for NaN."""

    source: Array
    center: Array
    scale: Array
    low: Array
    high: Array
    fill: Array

    def apply(self, values: Array) -> None:
        """In place, to a row of cells for each feature."""
        if _apply_ramps:
            settings = self.center, self.scale, self.low, self.high, self.fill
            _apply_ramps(values, np.array(settings, np.float64))
            return
        values -= self.center[:, None]
        values /= self.scale[:, None]
        np.maximum(values, self.low[:, None], out=values)
        np.minimum(values, self.high[:, None], out=values)
        np.copyto(values, self.fill[:, None], where=np.isnan(values))


@dataclass(frozen=True, eq=False)
class OneHot:
    """Each feature is 1 for one level and 0 for the others, or fill for NaN."""

    source: Array
    level: Array
    fill: Array

    def apply(self, values: Array) -> None:
        """In place, to a row of cells for each feature."""
        if _apply_indicators:
            _apply_indicators(values, np.array([self.level, self.fill], np.float64))
            return
        is_empty = np.isnan(values)
        values[:] = values == self.level[:, None]
        np.copyto(values, self.fill[:, None], where=is_empty)


@dataclass(frozen=True, eq=False)
class TargetEncoding:
    """The target's means, looked up by level. The last column of values is for NaN."""

    source: int
    values: Array  # (features, levels + 1)

    def apply(self, values: Array) -> None:
        """In place, to a row of cells for each feature."""
        levels = np.fmin(values[0], self.values.shape[1] - 1)
        values[:] = self.values.take(levels.astype(np.intp), axis=1)


@dataclass(frozen=True, eq=False)
class Features:
    calendar: tuple[Calendar, ...]
    ramps: Ramps
    one_hot: Annotated[OneHot, StoredAs("indicators")]
    target_encodings: Annotated[tuple[TargetEncoding, ...], StoredAs("lookups")] = ()
    logs: tuple[Logarithm, ...] = ()

    @property
    def width(self) -> int:
        encoded = sum(len(encoding.values) for encoding in self.target_encodings)
        return len(self.ramps.source) + len(self.one_hot.source) + encoded

    @property
    def sources(self) -> Array:
        """For each feature, the row of cells that it comes from."""
        encoded = [np.full(len(each.values), each.source) for each in self.target_encodings]
        return np.concatenate([self.ramps.source, self.one_hot.source, *encoded])

    def origins(self, cells: int) -> Array:
        """`sources`, with derived rows traced back to one of this many rows of cells."""
        derived = [each.source for each in self.calendar] + [each.source for each in self.logs]
        return np.array([*range(cells), *derived])[self.sources.astype(np.intp)]

    def apply(self, cells: Array) -> Array:
        """Cells of shape (inputs, rows) as float64 features of shape (features, rows)."""
        derived: list[Calendar | Logarithm] = [*self.calendar, *self.logs]
        sources = self.sources.astype(np.intp)
        # One array is changed in place, since copies cost as much as the arithmetic.
        values = np.ascontiguousarray(cells, np.float64).take(sources, axis=0, mode="clip")
        for row, each in enumerate(derived, len(cells)):
            if (uses := sources == row).any():
                values[uses] = each.derive(cells)
        ramps = len(self.ramps.source)
        start = ramps + len(self.one_hot.source)
        with np.errstate(over="ignore"):
            self.ramps.apply(values[:ramps])
        self.one_hot.apply(values[ramps:start])
        for encoding in self.target_encodings:
            if count := len(encoding.values):
                encoding.apply(values[start : start + count])
                start += count
        return values
