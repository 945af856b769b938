"""The learned filling, scaling and encoding that turn cells into a matrix of features."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array

CalendarUnit = Literal["weekday", "month", "hour"]
CALENDAR_LEVELS: dict[CalendarUnit, int] = {"weekday": 7, "month": 12, "hour": 24}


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
            part = (whole + 3) % 7
        elif self.unit == "hour":
            part = np.floor((days - whole) * 24 + 1e-6) % 24
        else:
            months = np.nan_to_num(whole).astype("datetime64[D]").astype("datetime64[M]")
            part = months.astype(np.int64) % 12
        return np.where(np.isnan(days), np.nan, part)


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
    """Each feature is (cell - center) / scale kept between low and high, or fill for NaN."""

    source: Array
    center: Array
    scale: Array
    low: Array
    high: Array
    fill: Array

    def apply(self, cells: Array) -> Array:
        values: Array = cells.take(self.source, axis=0)
        values -= self.center[:, None]
        values /= self.scale[:, None]
        np.maximum(values, self.low[:, None], out=values)
        np.minimum(values, self.high[:, None], out=values)
        np.copyto(values, self.fill[:, None], where=np.isnan(values))
        return values


@dataclass(frozen=True, eq=False)
class Indicators:
    """Each feature is 1 for one level and 0 for the others, or fill for NaN."""

    source: Array
    level: Array
    fill: Array

    def apply(self, cells: Array) -> Array:
        values: Array = cells.take(self.source, axis=0)
        return np.where(np.isnan(values), self.fill[:, None], values == self.level[:, None])


@dataclass(frozen=True, eq=False)
class Lookup:
    """Features that are looked up by level. The last column of values is for NaN."""

    source: int
    values: Array  # (features, levels + 1)

    def apply(self, cells: Array) -> Array:
        levels = np.fmin(cells[self.source], self.values.shape[1] - 1)
        return np.asarray(self.values.take(levels.astype(np.intp), axis=1))


@dataclass(frozen=True, eq=False)
class Features:
    calendar: tuple[Calendar, ...]
    ramps: Ramps
    indicators: Indicators
    lookups: tuple[Lookup, ...] = ()
    logs: tuple[Logarithm, ...] = ()

    @property
    def width(self) -> int:
        looked_up = sum(len(lookup.values) for lookup in self.lookups)
        return len(self.ramps.source) + len(self.indicators.source) + looked_up

    @property
    def sources(self) -> Array:
        """For each feature, the row of cells that it comes from."""
        looked_up = [np.full(len(each.values), each.source) for each in self.lookups]
        return np.concatenate([self.ramps.source, self.indicators.source, *looked_up])

    def origins(self, cells: int) -> Array:
        """`sources`, with derived rows traced back to one of this many rows of cells."""
        derived = [each.source for each in self.calendar] + [each.source for each in self.logs]
        return np.array([*range(cells), *derived])[self.sources.astype(np.intp)]

    def apply(self, cells: Array) -> Array:
        """Cells of shape (inputs, rows) as float64 features of shape (features, rows)."""
        derived: list[Calendar | Logarithm] = [*self.calendar, *self.logs]
        if derived:
            cells = np.vstack([cells, *(each.derive(cells) for each in derived)])
        steps: list[Ramps | Indicators | Lookup] = [self.ramps, self.indicators, *self.lookups]
        with np.errstate(over="ignore"):
            return np.concatenate([step.apply(cells) for step in steps])
