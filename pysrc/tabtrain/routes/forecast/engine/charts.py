"""The charts and grids of one series' forecast."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.plots import axis_around, floats, line
from tabtrain.forecasting.results import Forecast, SeriesForecast
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import Axis, Band, Chart, Dots, Grid, Line, Mark, Panel
from tabtrain.words import clipped

_HORIZONS_SHOWN = 6  # of history, so that the forecast is not a sliver at the edge
_FEWEST_SHOWN, _MOST_POINTS, _MOST_ROWS = 60, 800, 60
_SHORTEST_DATED_STEP = 300  # seconds; an axis of dates has no tick within an hour


def _legend(colours: dict[str, str]) -> list[Mark]:
    """Lines that overlap cannot be labelled at their ends."""
    return [Dots((), (), colour, label) for label, colour in colours.items()]


class SeriesPanels:
    """A period's place is counted from the series' end: -1 is the last one that is known."""

    def __init__(self, forecast: Forecast, series: SeriesForecast) -> None:
        self._collection, self._horizon = forecast.collection, forecast.horizon
        self._series = series
        self._values, frequency = series.history.values, forecast.collection.frequency
        self._in_minutes = frequency.unit == "second" and frequency.step < _SHORTEST_DATED_STEP

    def _times(self, places: Array) -> Array:
        if self._in_minutes:
            minutes: Array = (places + 1) * self._collection.frequency.step / 60
            return minutes
        return self._collection.frequency.times(self._series.history.end + places)

    def _period_name(self, place: int) -> str:
        return self._collection.spell(np.array([self._series.history.end + place]))[0]

    def _line(self, start: int, values: Array, colour: str, width: float = 1.5) -> Line:
        places = np.flatnonzero(~np.isnan(values))
        places = places[:: -(len(places) // _MOST_POINTS + 1)][::-1]
        return line(self._times(start + places), values[places], colour, width=width)

    def _history(self, periods: int) -> Line:
        shown = self._values[-periods:]
        return self._line(-len(shown), shown, "ink")

    def _chart(self, marks: list[Mark], summary: str, small: bool = False) -> Chart:
        xs = np.concatenate([mark.x for mark in marks if isinstance(mark, Line | Band)])
        ys = [mark.y for mark in marks if isinstance(mark, Line)]
        ys += [edge for mark in marks if isinstance(mark, Band) for edge in (mark.low, mark.high)]
        dated = self._collection.style != "count" and not self._in_minutes
        name = clipped(" and ".join(self._collection.time), 40)
        if self._in_minutes:
            name = f"minutes from {self._period_name(-1)}"
        x = Axis(name, float(xs.min()), float(xs.max()), whole=not dated, dates=dated)
        y = axis_around(clipped(self._collection.target), *ys)
        return Chart(x, y, marks, summary, "none" if small else "axes")

    def outlook(self, small: bool = False) -> Chart:
        series, last, horizon = self._series, self._values[-1], self._horizon
        periods = 3 * horizon if small else max(_HORIZONS_SHOWN * horizon, _FEWEST_SHOWN)
        low, path, high = (np.append(last, e) for e in (series.low, series.prediction, series.high))
        times = self._times(np.arange(-1, horizon))
        marks: list[Mark] = [
            Band(floats(times), floats(low), floats(high)),
            self._history(periods),
            self._line(-1, path, "accent", width=2),
        ]
        if not small:
            marks += _legend({"history": "ink", "forecast, with its 90% band": "accent"})
        summary = (
            f"{series.name or self._collection.target} was last {show_number(last, 3)}. By "
            f"{self._period_name(horizon - 1)} it is forecast at {show_number(path[-1], 3)}, "
            f"between {show_number(low[-1], 3)} and {show_number(high[-1], 3)}."
        )
        return self._chart(marks, summary, small)

    def backtest(self) -> Chart | None:
        """The latest backtest whose whole horizon is known or, failing that, the earliest."""
        backtests = self._series.backtests
        if not backtests:
            return None
        origin = min((each for each in backtests if each >= self._horizon), default=max(backtests))
        predicted = backtests[origin][:origin]
        errors = np.abs(predicted - self._values[-origin:][: len(predicted)])
        marks: list[Mark] = [
            self._history(origin + max(self._horizon, 6)),
            self._line(-origin, predicted, "test", 2),
            *_legend({"what happened": "ink", "forecast": "test"}),
        ]
        summary = f"What would have been forecast from {self._period_name(-origin)} on."
        if np.isfinite(errors).any():
            summary += f" It was off by {show_number(float(np.nanmean(errors)), 3)} on average."
        return self._chart(marks, summary)

    def trend_and_season(self) -> tuple[Chart, Chart | None]:
        seasons, found = self._collection.frequency.seasons, self._series.has_seasons()
        longest = max(
            (round(s) for s, has in zip(seasons.values(), found, strict=True) if has), default=0
        )
        window = max(longest, 3, min(len(self._values) // 20, 20))  # of the moving average
        trend, season = self._series.trend_and_season(window)
        past = len(trend) - self._horizon

        def past_and_future(values: Array, periods: int) -> list[Mark]:
            shown = values[:past][-periods:]
            return [
                self._line(-len(shown), shown, "ink", width=2),
                self._line(-1, values[past - 1 :], "accent", width=2),
            ]

        first, latest = show_number(trend[0], 3), show_number(trend[past - 1], 3)
        behind = self._line(-past, self._values[-past:], "edge", width=0.75)
        marks = [behind, *past_and_future(trend, past)]
        trend_chart = self._chart(marks, f"The trend went from {first} to {latest}.")
        if not longest:
            return trend_chart, None
        low, high = (show_number(each(season[-longest:]), 3) for each in (np.min, np.max))
        marks = past_and_future(season, 2 * longest)
        return trend_chart, self._chart(marks, f"The season adds {low} to {high}.")

    def values(self) -> Grid:
        series, shown = self._series, min(self._horizon, _MOST_ROWS)
        periods = self._collection.spell(series.history.end + np.arange(shown))
        numbers = zip(periods, series.prediction, series.low, series.high, strict=False)
        rows = [(period, *(show_number(each, 3) for each in row)) for period, *row in numbers]
        if more := self._horizon - len(rows):
            rows.append((f"{more:,} more in the download", "", "", ""))
        return Grid(("Period", "Forecast", "Low", "High"), rows)

    def methods(self) -> Grid:
        weights = sorted(self._series.weights.items(), key=lambda pair: -pair[1])
        rows = [(name[0].upper() + name[1:], f"{weight:.0%}") for name, weight in weights]
        return Grid(("Method", "Weight"), rows, shades=[[weight] for _, weight in weights])

    def panels(self) -> dict[str, Panel | None]:
        trend, season = self.trend_and_season()
        return {
            "outlook": self.outlook(),
            "backtest": self.backtest(),
            "trend": trend,
            "season": season,
            "values": self.values(),
            "methods": self.methods(),
        }
