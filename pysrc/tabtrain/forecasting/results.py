"""A finished forecast, as users hold it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.assumptions import Assumption, assumptions_in
from tabtrain.core.arrays import Array
from tabtrain.files import PathLike
from tabtrain.forecasting.methods.averages import interpolated, moving_average
from tabtrain.forecasting.series.observations import MOST_NAMED, name_of
from tabtrain.forecasting.series.resampling import Collection, Series
from tabtrain.forecasting.verdicts import Score, pooled, verdict
from tabtrain.tables.table import Table
from tabtrain.tables.writing.replacing import with_column
from tabtrain.tables.writing.saving import save_sheet
from tabtrain.tables.writing.sheet import Labels, Sheet, Values
from tabtrain.words import listed, quoted

if TYPE_CHECKING:
    from pandas import DataFrame

FORECAST = with_column("a forecast", "prediction_high")
RESULTS = ("prediction", "prediction_low", "prediction_high")
_NOTICEABLE = 0.6  # a season's swing, as a share of the noise's
_SERIES_SAMPLED, _SEASONAL_SHARE = 50, 0.1  # a season is reported if this share of them have it
_MOST_REFUSALS_SHOWN = 5
_DIGITS = 10  # the rest is rounding error


@dataclass(frozen=True, eq=False)
class SeriesForecast:
    history: Series
    prediction: Array
    low: Array
    high: Array
    """With `low`, the 90% prediction interval."""
    backtests: dict[int, Array]
    """The rolling-origin forecasts: what was forecast without the last so many periods."""
    score: Score | None
    weights: dict[str, float]
    """Each method's share of the prediction."""
    logarithmic: bool
    """Whether the next two are logarithms of factors, and not amounts."""
    seasons: Array
    """Each season's part, over the periods that were looked at and the horizon."""
    effects: Array
    """Likewise for the exogenous variables: working days, and columns that are known ahead."""
    borrowed: bool = False
    """Whether its season came from the other series."""

    @property
    def name(self) -> str:
        return name_of(self.history.key)

    @property
    def _adjusted(self) -> Array:
        """The history and the prediction, less the seasons and the effects."""
        path = np.concatenate([self.history.values, self.prediction])[-len(self.effects) :]
        if self.logarithmic:
            path = np.log(path.clip(np.nanmin(self.history.values) / 1000))
        return np.asarray(path - self.seasons.sum(axis=0) - self.effects)

    def trend_and_season(self, span: int) -> tuple[Array, Array]:
        """In the target's units. The trend is an average over `span` periods."""
        trend, season = moving_average(interpolated(self._adjusted), span), self.seasons.sum(axis=0)
        if self.logarithmic:
            return np.exp(trend), np.exp(trend) * np.expm1(season)
        return trend, season

    def has_seasons(self) -> Array:
        """Whether each season's swing stands out from the noise."""
        adjusted = self._adjusted
        noise = np.diff(interpolated(adjusted[: -len(self.prediction)])).std()
        return np.asarray(self.seasons.std(axis=1) > _NOTICEABLE * noise + 1e-6 * abs(adjusted[-1]))


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    collection: Collection
    horizon: int
    series: Sequence[SeriesForecast]
    refused: dict[tuple[str, ...], str]
    """Why each series without a forecast has none."""
    table: Table
    total: SeriesForecast | None = None
    """The sum of several series that end together, with a band of its own."""

    @cached_property
    def score(self) -> Score | None:
        return pooled([each.score for each in self.series if each.score])

    @property
    def headline(self) -> str:
        sentence = verdict(self.score, self.collection.frequency)
        scores = [each.score for each in self.series if each.score]
        if len(scores) < 2:
            return sentence
        better = sum(each.better for each in scores)
        return f"{sentence} It was clearly better for {better:,} of {len(scores):,} series."

    @cached_property
    def seasons(self) -> list[str]:
        """What a pattern repeats with, such as "year"."""
        sample = self.series[:: len(self.series) // _SERIES_SAMPLED + 1]
        shares = np.mean([each.has_seasons() for each in sample], axis=0)
        names = self.collection.frequency.seasons
        return [name for name, share in zip(names, shares, strict=True) if share >= _SEASONAL_SHARE]

    @property
    def description(self) -> str:
        """What was inferred, in a few sentences."""
        about, freq = self.collection, self.collection.frequency
        start = min(each.history.start for each in self.series)
        first, last = about.spell(np.array([start, about.end - 1]))
        sentences = [
            f"{quoted(about.target)} has a value every {freq.length}, by "
            f"{about.index.name}, from {first} to {last}."
        ]
        if about.by:
            by = listed([*map(quoted, about.by)])
            sentences.append(f"There are {len(about.series):,} series, by {by}.")
        if self.seasons:
            sentences.append(f"A pattern repeats every {listed(self.seasons)}.")
        elif freq.seasons:
            sentences.append("No seasonal pattern stands out.")
        if about.known:
            sentences.append(f"It uses {listed([*map(quoted, about.known)])}, known ahead.")
        return " ".join([*sentences, f"The forecast covers {freq.count(self.horizon)}."])

    @property
    def notes(self) -> list[str]:
        notes, end = [*self.table.assumptions, *self.collection.notes], self.collection.end
        if stopped := sum(each.history.end < end for each in self.series):
            notes.append(f"Series that stop early are forecast from their own end: {stopped:,}.")
        return notes

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """The table's, and then the forecast's own."""
        return assumptions_in(self.notes)

    @property
    def refusals(self) -> list[str]:
        return [
            f"No forecast for {quoted(name_of(key))}. {why}" for key, why in self.refused.items()
        ]

    def sentences(self, most_refusals: int | None = None) -> list[str]:
        """All that there is to say. A series that the note on closed ones names is not repeated."""
        named = [e.key for e in self.collection.series if np.isfinite(e.closed)][:MOST_NAMED]
        pairs = zip(self.refused, self.refusals, strict=True)
        refusals = [refusal for key, refusal in pairs if key not in named][:most_refusals]
        return [self.description, self.headline, *self.notes, *refusals]

    def columns(self) -> dict[str, list[Any]]:
        """A row for each series and period: its names, its time, the prediction and its band."""
        about = self.collection
        time = about.time[0] if len(about.time) == 1 else "date"
        names = [*about.by, time]
        for at in range(len(names)):
            while names[at] in (*RESULTS, *names[:at]):
                names[at] = f"{names[at]}_"
        keys = [each.history.key for each in self.series for _ in range(self.horizon)]
        ends = np.array([each.history.end for each in self.series])
        positions, inverse = np.unique(ends[:, None] + np.arange(self.horizon), return_inverse=True)
        times = np.array(about.spell(positions))[inverse.ravel()].tolist()
        numbers = np.hstack([(each.prediction, each.low, each.high) for each in self.series])
        rounded = ([float(f"{value:.{_DIGITS}g}") for value in row] for row in numbers.tolist())
        cells = [*map(list, zip(*keys, strict=True)), times, *rounded]
        return dict(zip([*names, *RESULTS], cells, strict=True))

    def to_frame(self) -> DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self.columns())
        time = frame.columns[len(self.collection.by)]
        if self.collection.style == "date":
            frame[time] = pd.to_datetime(frame[time])
        elif self.collection.style != "fiscal":
            frame[time] = frame[time].astype(int)
        return frame

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """As CSV, or as a workbook if the name ends in .xlsx. It replaces only the same header."""
        save_sheet(forecast_sheet(self), path, force=force)

    def __repr__(self) -> str:
        return "\n".join(self.sentences(_MOST_REFUSALS_SHOWN))


def _labels(cells: list[str]) -> Labels:
    places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
    return Labels(np.array([places[text] for text in cells]), list(places))


def forecast_sheet(forecast: Forecast) -> Sheet:
    columns = forecast.columns()
    *names, time = list(columns)[: -len(RESULTS)]
    added: dict[str, Values] = {name: _labels(columns[name]) for name in names}
    times = _labels(columns[time])
    style = forecast.collection.style
    as_stored = datetime.fromisoformat if style == "date" else str if style == "fiscal" else int
    added[time] = times._replace(stored=[as_stored(text) for text in times.texts])
    added |= {name: np.array(columns[name]) for name in RESULTS}
    return Sheet(FORECAST, forecast.table, added, new_rows=len(times.codes))
