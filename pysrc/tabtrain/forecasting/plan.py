"""How far the backtests reach, where their origins lie, and how much history each looks at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.forecasting.findings import Holidays
from tabtrain.forecasting.frequency import Frequency

_SHORTEST_WINDOW, _SEASONS_IN_WINDOW = 400, 5  # periods and cycles; older values hardly count
_HOLIDAY_WINDOW = 9_600  # periods: 400 days of hours, to have seen each holiday
_ORIGINS = 13
_RECENT = 9  # origins a stride apart: the latest, and eight that are scored
_YEAR = 365.25  # days
_LONGEST_YEAR = 9_000  # periods; with more, last year is not kept for its backtests


@dataclass(frozen=True, eq=False)
class BacktestPlan:
    freq: Frequency
    horizon: int
    holidays: Holidays
    regressors: Sequence[str] = ()
    """The labels of the user's exogenous variables. Working days follow them."""
    keeps_outliers: bool = False

    @property
    def reach(self) -> int:
        """The horizon, or the usual one if that is longer."""
        return max(self.horizon, self.freq.usual_horizon)

    @property
    def is_dense(self) -> bool:
        return self.freq.unit != "count" and self.freq.days <= 7

    @cached_property
    def seasons(self) -> list[float]:
        return [*self.freq.seasons.values()]

    @cached_property
    def cycles(self) -> dict[str, int]:
        return self.freq.cycles

    @cached_property
    def fitted(self) -> int:
        """How many periods before an origin the methods look at."""
        return max(_SHORTEST_WINDOW, round(_SEASONS_IN_WINDOW * max(self.seasons, default=0)))

    @property
    def window(self) -> int:
        """How many the calendar's effects are learned from."""
        return max(self.fitted, _HOLIDAY_WINDOW if self.holidays and self.freq.days < 1 else 0)

    @cached_property
    def _year(self) -> int:
        """Its periods, if the recent origins do not reach so far back. It keeps the weekdays."""
        week = self.freq.seasons.get("week")
        year = round(52 * week if week else _YEAR / self.freq.days)
        is_far = self._stride * (_RECENT - 2) < year <= _LONGEST_YEAR
        return year if is_far and self.seasons else 0

    @property
    def _stride(self) -> int:
        return max(self.reach // 3, 1)

    @cached_property
    def backs(self) -> Array:
        """How many periods before the end each origin lies, in order. The first is 0."""
        backs, stride, year = self._stride * np.arange(_ORIGINS), self._stride, self._year
        if year:
            last_years = np.array([year - stride, year, year + stride, 2 * year])
            backs = np.union1d(backs[:_RECENT], last_years)
        return backs

    @property
    def scored(self) -> int:
        """How many origins have a combined forecast. The others only weight the methods."""
        return len(self.backs) if self._year else _RECENT

    @cached_property
    def emphasis(self) -> Array:
        """How much each scored origin's errors count. Last year's match the periods ahead."""
        backs = self.backs[1 : self.scored]
        return np.where(backs > self._stride * (_RECENT - 1), 2.0, 1.0)

    @property
    def span(self) -> int:
        """How many periods all the origins together look at."""
        return self.window + int(self.backs[-1])
