"""The charts and grids of one series over time."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.plots import axis_around, dots, floats, line
from tabtrain.forecasting.explanations import rounded
from tabtrain.forecasting.results import Forecast, SeriesForecast
from tabtrain.numbers import show_figures, show_number
from tabtrain.protocol.panels import Axis, Band, Chart, Dots, Grid, Label, Line, Mark, Panel
from tabtrain.routes.forecast.engine.patterns import pattern_panels
from tabtrain.words import clipped

_HORIZONS_SHOWN = 6  # of history, so that the forecast is not a sliver at the edge
_FEWEST_SHOWN, _MOST_POINTS, _MOST_ROWS = 60, 800, 60
_BEHIND_TREND = 0.02, 0.98  # quantiles of the history; its spikes would flatten the trend
_MOST_DECIMALS = 6
_MOST_LABELLED = 3  # outliers
_SHORTEST_DATED_STEP = 300  # seconds; an axis of dates has no tick within an hour
_MARGIN = 0.04  # of an axis, at which an outlier beyond it is drawn


def _legend(colours: dict[str, str]) -> list[Mark]:
    """Lines that overlap cannot be labelled at their ends."""
    return [Dots((), (), colour, label) for label, colour in colours.items()]


def _in_decimals(value: float, decimals: int) -> str:
    if decimals > _MOST_DECIMALS or abs(value) >= 1e9:
        return show_number(value)
    return f"{value:z,.{decimals}f}".replace("-", "−")


class SeriesPanels:
    """A period's place is counted from the series' end: -1 is the last one that is known."""

    def __init__(self, forecast: Forecast, series: SeriesForecast) -> None:
        self._forecast, self._series = forecast, series
        self._collection, self._horizon = forecast.collection, forecast.horizon
        self._values, frequency = series.history.values, forecast.collection.frequency
        self._in_minutes = frequency.unit == "second" and frequency.step < _SHORTEST_DATED_STEP
        self._outliers = np.array([e.position for e in series.findings.outliers], int)
        self._outliers -= series.history.end
        self._name = clipped(self._collection.target, 30)
        if series.name:
            self._name = f"{clipped(series.name, 30)}: {self._name}"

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
        """Without its outliers, which would flatten the rest."""
        shown = self._values[-periods:].copy()
        shown[self._outliers[self._outliers >= -len(shown)]] = np.nan
        return self._line(-len(shown), shown, "ink")

    def _outlier_marks(self, x: Axis, y: Axis) -> list[Mark]:
        places = self._outliers[self._times(self._outliers) >= x.low]
        times, values, room = self._times(places), self._values[places], _MARGIN * (y.high - y.low)
        heights = values.clip(y.low + room, y.high - room)
        marks: list[Mark] = [dots(times, heights, "muted", "left out", hollow=True)]
        for time, value, height in zip(times, values, heights, strict=True):
            if value != height and len(places) <= _MOST_LABELLED:
                marks.append(Label(time, height, f"{show_figures(value)}\u2003", align="right"))
        return marks if len(places) else []

    def _chart(self, marks: list[Mark], summary: str, small: bool = False) -> Chart:
        xs = np.concatenate([mark.x for mark in marks if isinstance(mark, Line | Band)])
        ys = [mark.y for mark in marks if isinstance(mark, Line)]
        ys += [edge for mark in marks if isinstance(mark, Band) for edge in (mark.low, mark.high)]
        dated = self._collection.style != "count" and not self._in_minutes
        name = clipped(" and ".join(self._collection.time), 40)
        if self._in_minutes:
            name = f"minutes from {self._period_name(-1)}"
        x = Axis(name, float(xs.min()), float(xs.max()), whole=not dated, dates=dated)
        y = axis_around(self._name, *ys)
        if small:
            return Chart(x, y, marks, summary, "none")
        return Chart(x, y, [*marks, *self._outlier_marks(x, y)], summary)

    def outlook(self, small: bool = False, before: SeriesForecast | None = None) -> Chart:
        """`before` is its forecast without the values that the user filled in."""
        series, horizon = self._series, self._horizon
        periods = 3 * horizon if small else max(_HORIZONS_SHOWN * horizon, _FEWEST_SHOWN)
        history = self._history(periods)
        last = history.y[-1] if len(history.y) else series.prediction[0]
        low, path, high = (np.append(last, e) for e in (series.low, series.prediction, series.high))
        times = self._times(np.arange(-1, horizon))
        marks: list[Mark] = [Band(floats(times), floats(low), floats(high)), history]
        colours = {"history": "ink", "forecast, with its 90% band": "accent"}
        if before:
            marks.append(line(times[1:], before.prediction, "edge", width=1.5))
            colours["without your values"] = "edge"
        marks += [self._line(-1, path, "accent", width=2), *([] if small else _legend(colours))]
        return self._chart(marks, self._forecast.outlook(series), small)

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
            summary += f" It was off by {rounded(float(np.nanmean(errors)))} on average."
        return self._chart(marks, summary)

    def trend(self) -> Chart:
        trend = self._series.findings.trend
        start = trend.start - self._series.history.end
        band = (self._line(start, edge, "accent") for edge in (trend.low, trend.high))
        (low, high), past = band, trend.values[:-start]
        history = self._history(-start)
        marks: list[Mark] = [
            line(
                history.x,
                np.clip(history.y, *np.quantile(history.y, _BEHIND_TREND)),
                "rule",
                width=1,
            ),
            Band(low.x, low.y, high.y),
            self._line(start, past, "ink", width=2),
            self._line(-1, trend.values[len(past) - 1 :], "accent", width=2),
        ]
        summary = f"The trend went from {rounded(past[0], 3)} to {rounded(past[-1], 3)}."
        return self._chart(marks, summary)

    def values(self) -> Grid:
        series, shown = self._series, min(self._horizon, _MOST_ROWS)
        periods = self._collection.spell(series.history.end + np.arange(shown))
        naive, baseline = self._forecast.baseline(series)
        numbers = np.column_stack([series.prediction, series.low, series.high, baseline])[:shown]
        largest = np.abs(numbers[:, :3]).max() or 1
        decimals = max(series.figures - 1 - int(np.floor(np.log10(largest))), 0)
        texts = np.vectorize(_in_decimals)(numbers, decimals).tolist()
        rows = [(period, *row) for period, row in zip(periods, texts, strict=True)]
        if more := self._horizon - len(rows):
            rows.append((f"{more:,} more in the download", "", "", "", ""))
        return Grid((self._name, "Forecast", "Low", "High", naive.capitalize()), rows)

    def outliers(self) -> Grid | None:
        spells = self._forecast.spells(self._series)[::-1][:_MOST_ROWS]
        rows = [(e.when, show_figures(e.value), rounded(e.expected)) for e in spells]
        return Grid((self._name, "Value", "Expected"), rows) if rows else None

    def methods(self) -> Grid | None:
        weights = sorted(self._series.weights.items(), key=lambda pair: -pair[1])
        rows = [(name[0].upper() + name[1:], f"{weight:.0%}") for name, weight in weights]
        shades = [[weight] for _, weight in weights]
        return Grid((self._name, "Weight"), rows, shades=shades) if rows else None

    def panels(self, before: SeriesForecast | None = None) -> dict[str, Panel | None]:
        return {
            "outlook": self.outlook(before=before),
            "backtest": self.backtest(),
            "trend": self.trend(),
            **pattern_panels(self._series.findings, self._collection.frequency, self._name),
            "outliers": self.outliers(),
            "values": self.values(),
            "methods": self.methods(),
        }
