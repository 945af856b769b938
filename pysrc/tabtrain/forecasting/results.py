"""A finished forecast, as users hold it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.assumptions import Assumption, assumptions_in
from tabtrain.core.arrays import Array
from tabtrain.errors import Note, Option, TabtrainError
from tabtrain.files import PathLike
from tabtrain.forecasting.explanations import (
    Spell,
    effect_sentences,
    figures_for,
    outlier_notes,
    rounded,
    spells_of,
)
from tabtrain.forecasting.findings import Findings
from tabtrain.forecasting.methods.ensemble import seasonal_naive
from tabtrain.forecasting.series.observations import MOST_NAMED, name_of
from tabtrain.forecasting.series.resampling import Collection, Series
from tabtrain.forecasting.verdicts import Score, naive_name, pooled, shortfall, show_error, verdict
from tabtrain.tables.table import Table
from tabtrain.tables.writing.replacing import with_column
from tabtrain.tables.writing.saving import save_sheet
from tabtrain.tables.writing.sheet import Labels, Sheet, Values
from tabtrain.words import listed, quoted, quoted_list, some_of

if TYPE_CHECKING:
    from pandas import DataFrame

FORECAST = with_column("a forecast", "prediction_high")
_NUMBERS = ("prediction", "prediction_low", "prediction_high", "baseline")
_WORDS = ("baseline_method", "caution")
RESULTS = (*_NUMBERS, *_WORDS)
_SEASONAL_SHARE = 0.1  # a season is reported if this share of the series have it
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
    findings: Findings
    borrowed: bool = False
    """Whether its season came from the other series."""

    @property
    def name(self) -> str:
        return name_of(self.history.key)

    @cached_property
    def figures(self) -> int:
        """How many of its numbers' significant figures are worth showing."""
        return figures_for(np.abs(self.prediction).max(), np.median(self.high - self.low))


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
        scores = [each.score for each in self.series if each.score]
        is_one = len(self.series) == 1
        sentences = [verdict(self.score, "This forecast" if is_one else "A series' forecast")]
        if len(scores) > 1:
            better = sum(each.better for each in scores)
            sentences.append(f"It is clearly better for {better:,} of {len(scores):,} series.")
        if self.total and (total := self.total.score):
            sentences.append(f"Their total is off by {show_error(total.error, total)}.")
        if self.score:
            reach = self.collection.frequency.count(self.score.periods)
            sentences.append(f"That comes from trying it at earlier dates, up to {reach} ahead.")
        return " ".join(sentences)

    @cached_property
    def seasons(self) -> list[str]:
        """What a pattern repeats with, such as "year"."""
        counts = Counter(name for each in self.series for name in each.findings.seasons)
        fewest = _SEASONAL_SHARE * len(self.series)
        return [name for name in self.collection.frequency.seasons if counts[name] >= fewest]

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

    def outlook(self, series: SeriesForecast) -> str:
        """Where one series, or the total, is heading."""
        about = self.collection
        name = "The total" if series is self.total else quoted(series.name or about.target)
        opening = f"{name} is forecast"
        (last,) = about.spell(np.array([series.history.end + self.horizon - 1]))
        numbers = series.prediction.mean(), series.prediction[-1], series.low[-1], series.high[-1]
        mean, value, low, high = (rounded(each, series.figures) for each in numbers)
        ending = f"at {value} for {last}, probably between {low} and {high}."
        if self.horizon == 1:
            return f"{opening} {ending}"
        span = about.frequency.count(self.horizon)
        return f"{opening} to average {mean} over {span}, and to end {ending}"

    def spells(self, series: SeriesForecast) -> list[Spell]:
        """Its outliers."""
        return spells_of(series.findings.outliers, self.collection)

    @cached_property
    def notes(self) -> list[str]:
        notes, end = [*self.table.assumptions, *self.collection.notes], self.collection.end
        notes += outlier_notes((e.name, spell) for e in self.series for spell in self.spells(e))
        if any(odd.recurs for each in self.series for odd in each.findings.outliers):
            said = (
                "To forecast the spikes or dips that keep coming back, mark them in a known column"
            )
            if self.collection.frequency.feels_holidays and not self.collection.holidays:
                said += " or, if they are holidays, choose a country"
                notes.append(Note(said, Option("holidays"), "."))
            else:
                notes.append(f"{said}.")
        if stopped := sum(each.history.end < end for each in self.series):
            notes.append(f"Series that stop early are forecast from their own end: {stopped:,}.")
        if short := [each.name for each in self.series if each.borrowed]:
            notes.append(f"The season of {quoted_list(short)} is borrowed from the other series.")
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
        lead = self.total or self.series[0]
        whose = " to the total" if self.total else f" to {quoted(lead.name)}" * bool(lead.name)
        found = [self.outlook(lead), *effect_sentences(lead.findings, whose)]
        return [self.description, self.headline, *found, *self.notes, *refusals]

    def baseline(self, series: SeriesForecast) -> tuple[str, Array]:
        """The naive forecast that its score is set against: what it is called, and its values."""
        freq = self.collection.frequency
        cycle = series.score.baseline if series.score else freq.noun
        history = series.history.values.copy()
        for odd in (each for each in series.findings.outliers if not each.recurs):
            history[odd.position - series.history.start] = odd.expected  # as in the backtests
        values = seasonal_naive(history[None], freq.cycles[cycle], self.horizon)
        return naive_name(cycle), values[0]

    def cautions(self, series: SeriesForecast) -> list[str]:
        """What must travel with its numbers."""
        score, cautions = series.score, []
        if score is None:
            cautions.append("Too little history to check: a rough guess.")
        elif worse := shortfall(score):
            cautions.append(f"Typically off by {show_error(score.error, score)}: {worse}.")
        if score and score.periods < self.horizon:
            cautions.append(f"Checked only {self.collection.frequency.count(score.periods)} ahead.")
        if series is self.total and self.refused:
            cautions.append(f"Leaves out {len(self.refused):,} series without a forecast.")
        spells = [] if series is self.total else self.spells(series)[::-1]
        for recurs, kind in enumerate(("as freak values", "spikes or dips that keep coming back")):
            if latest := [each.when for each in spells if each.recurs == recurs]:
                cautions.append(f"Leaves out {kind}: {some_of(latest, MOST_NAMED)}.")
        if series.borrowed:
            cautions.append("Its season is borrowed from the other series.")
        return cautions

    def _rows_of(self, total: bool) -> list[SeriesForecast]:
        if total and not self.total:
            raise TabtrainError(
                "There is no total: that takes several series which end together and add up."
            )
        return [*self.series, self.total] if total and self.total else [*self.series]

    def columns(self, *, total: bool = False) -> dict[str, list[Any]]:
        """A row for each series and period. The total's rows come last, and only if asked for."""
        about, shown = self.collection, self._rows_of(total)
        names = [*about.by, about.time_name]
        for at in range(len(names)):
            while names[at] in (*RESULTS, *names[:at]):
                names[at] = f"{names[at]}_"
        keys = [(*each.history.key, *[""] * len(about.by))[: len(about.by)] for each in shown]
        ends = np.array([each.history.end for each in shown])
        positions, inverse = np.unique(ends[:, None] + np.arange(self.horizon), return_inverse=True)
        times = np.array(about.spell(positions))[inverse.ravel()].tolist()
        methods, baselines = zip(*map(self.baseline, shown), strict=True)
        bands = np.hstack([(each.prediction, each.low, each.high) for each in shown])
        numbers = [*bands.tolist(), np.concatenate(baselines).tolist()]
        cautions = [" ".join(self.cautions(each)) for each in shown]

        def for_each_period(cells: Sequence[str]) -> list[str]:
            return [cell for cell in cells for _ in range(self.horizon)]

        cells = [
            *map(for_each_period, zip(*keys, strict=True)),
            times,
            *([float(f"{value:.{_DIGITS}g}") for value in row] for row in numbers),
            *map(for_each_period, (methods, cautions)),
        ]
        return dict(zip([*names, *RESULTS], cells, strict=True))

    def to_frame(self, *, total: bool = False) -> DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self.columns(total=total))
        time = frame.columns[len(self.collection.by)]
        if self.collection.style == "date":
            frame[time] = pd.to_datetime(frame[time])
        elif self.collection.style != "fiscal":
            frame[time] = frame[time].astype(int)
        return frame

    def save(self, path: PathLike, *, total: bool = False, force: bool = False) -> None:
        """As CSV, or as a workbook if the name ends in .xlsx. It replaces only the same header."""
        save_sheet(forecast_sheet(self, total), path, force=force)

    def __repr__(self) -> str:
        return "\n".join(self.sentences(_MOST_REFUSALS_SHOWN))


def _labels(cells: list[str]) -> Labels:
    places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
    return Labels(np.array([places[text] for text in cells]), list(places))


def forecast_sheet(forecast: Forecast, total: bool = False) -> Sheet:
    columns = forecast.columns(total=total)
    added: dict[str, Values] = {
        name: np.array(cells) if name in _NUMBERS else _labels(cells)
        for name, cells in columns.items()
    }
    time = list(columns)[len(forecast.collection.by)]
    times, style = _labels(columns[time]), forecast.collection.style
    as_stored = datetime.fromisoformat if style == "date" else str if style == "fiscal" else int
    added[time] = times._replace(stored=[as_stored(text) for text in times.texts])
    return Sheet(FORECAST, forecast.table, added, new_rows=len(times.codes))
