"""A scenario: values of the known columns for the coming periods, given beside the table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.series.exogenous import Cell, Regressor
from tabtrain.forecasting.series.resampling import Collection, Series
from tabtrain.words import quoted, some_of

_RECENT = 28  # periods, whose median is a column's value until another is given
_MOST_NAMED = 3


def _places(collection: Collection) -> Iterator[tuple[Regressor, slice]]:
    """Which of a series' exogenous variables each known column has."""
    start = 0
    for each in collection.used:
        yield each, slice(start, start := start + len(each.labels))


def _coming(series: Series, horizon: int) -> Array:
    given = series.exogenous[:, len(series.values) :][:, :horizon]
    coming = np.full((len(given), horizon), np.nan)
    coming[:, : given.shape[1]] = given
    return coming


def coming_values(
    collection: Collection, series: Sequence[Series], name: str, horizon: int
) -> list[Cell | None]:
    """What the forecast takes a known column to hold. None where the series differ."""
    regressor, place = next(each for each in _places(collection) if each[0].name == name)
    every = np.array([_coming(each, horizon)[place] for each in series])
    shared = np.where((every == every[0]).all(axis=0), every[0], np.nan)
    return [regressor.decode(numbers) for numbers in shared.T]


def _as_lately(past: Array) -> Array:
    recent = np.sort(past[:, ~np.isnan(past).any(axis=0)][:, -_RECENT:])
    return recent[:, [(recent.shape[1] - 1) // 2]] if recent.size else np.full(1, np.nan)


def _chosen_series(collection: Collection, keys: Array, row: Mapping[str, object]) -> Array:
    chosen = np.ones(len(keys), bool)
    for at, name in enumerate(collection.by):
        if name in row:
            chosen &= keys[:, at] == str(row[name])
            if not chosen.any():
                raise TabtrainError(f"No series that is forecast is {quoted(str(row[name]))}.")
    return chosen


def with_scenario(
    collection: Collection, ready: list[Series], rows: Sequence[Mapping[str, object]], horizon: int
) -> list[Series]:
    """A row with no time is for every period, and one that names no series is for them all."""
    if not rows:
        return ready
    places = {regressor.name: (regressor, place) for regressor, place in _places(collection)}
    time, keys = collection.time_name, np.array([each.key for each in ready])
    if unknown := {name for row in rows for name in row} - {time, *collection.by, *places}:
        usable = ", ".join(quoted(each.name) for each in (*collection.used, *collection.unused))
        raise TabtrainError(
            f"{quoted(str(min(unknown, key=str)))} is no column that can be known ahead. "
            + (f"Choose from {usable}." if usable else "This table has none.")
        )
    defaults = np.array([_coming(series, horizon) for series in ready])
    for regressor, place in places.values():
        for at, series in enumerate(() if regressor.has_rows else ready):
            defaults[at, place] = _as_lately(series.exogenous[place, : len(series.values)])
    positions = np.array([each.end for each in ready])[:, None] + np.arange(horizon)
    distinct = np.unique(positions)
    position_of = dict(zip(collection.spell(distinct), distinct.tolist(), strict=True))
    coming, beyond = defaults.copy(), []
    for row in rows:
        chosen = _chosen_series(collection, keys, row)[:, None].repeat(horizon, axis=1)
        if time in row:
            text = str(row[time])  # a datetime ends in zeros that a period's name lacks
            names = text, text.removesuffix(":00"), text.removesuffix(" 00:00:00")
            chosen &= positions == next((position_of[e] for e in names if e in position_of), np.nan)
            beyond += [] if chosen.any() else [quoted(text)]
        for name in row.keys() & places.keys():
            regressor, place = places[name]
            cells, before = (np.moveaxis(each[:, place], 1, 2) for each in (coming, defaults))
            cells[chosen] = before[chosen] if row[name] is None else regressor.encode(row[name])
    if beyond:
        periods = some_of([*dict.fromkeys(beyond)], _MOST_NAMED)
        collection.notes.append(f"The values for {periods} lie outside the forecast.")
    return [
        replace(each, exogenous=np.hstack([each.exogenous[:, : len(each.values)], ahead]))
        for each, ahead in zip(ready, coming, strict=True)
    ]
