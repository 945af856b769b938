"""Finds the time of each row: in a date column, in years, or in a year's and a month's columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting.spacing import first_days
from tabtrain.tables.reading import ReadOptions, table_from_columns
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.reading.values.dates import SPREADSHEET_1970
from tabtrain.tables.table import Column, Table

Style = Literal["date", "year", "count"]

_SERIAL_DATES = 29_221, 54_789  # 1980 to 2050, as a spreadsheet counts days
_YEAR = "years?|yr|jahr|ann[ée]e|a[ñn]?n?o|jaar|time|date|period"
_MONTH = "month|mon|mo|mnth|monat|mois|m[eê]se?|maand"
_QUARTER = "quarter|qtr|q|quartal|trimestre|kwartaal"
_DAY = "day|tag|jour|d[ií]a|giorno|dag"
_HOUR = "hour|hr|stunde|heure|h?ora|uur"
_COUNTER = f"t|step|week|{_YEAR}|{_MONTH}|{_QUARTER}|{_DAY}|{_HOUR}"


@dataclass(frozen=True)
class Clock:
    columns: tuple[str, ...]
    times: Array
    """NaN where a row has none."""
    style: Style


def _named(column: Column, words: str) -> bool:
    return bool(re.search(rf"(?i)(?<![^\W_])({words})(?![^\W_])", column.name))


def _whole_within(values: Array, low: float, high: float) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and np.all((known % 1 == 0) & (known >= low) & (known <= high)))


def read_dates(texts: Sequence[str]) -> Array:
    """As the reader would read them in a column. NaN where a text is no date."""
    with_digits = [text if re.search(r"\d\d", text) else "" for text in texts]
    try:
        column = table_from_columns({"time": with_digits}, ReadOptions(kinds={"time": "date"}))
    except TabtrainError:
        return np.full(len(texts), np.nan)
    return column["time"].values


def month_numbers(names: Sequence[str]) -> Array:
    """0 for January, and NaN for what names no month."""
    days = read_dates([f"1 {name} 1970" for name in names])
    return np.where(np.isnan(days), np.nan, np.rint(days / 30.4))


def dates_of_months(months: Array) -> Array:
    return np.where(np.isnan(months), np.nan, first_days(np.nan_to_num(months)))


def holds_years(column: Column) -> bool:
    return column.kind == "number" and _whole_within(np.floor(column.values), 1000, 2999)


def _ordinals(column: Column, words: str, low: int, high: int) -> Array | None:
    """Counted from 0, if the column is named for such a part of a date and holds one."""
    values = column.values
    if (
        not _named(column, words)
        or column.format.clock
        or column.kind not in ("number", "category")
    ):
        return None
    if column.kind == "category":
        digits = [re.sub(r"\D", "", level) for level in column.levels]
        numbers = np.array([float(each or "nan") for each in digits])
        if words == _MONTH and not all(digits):
            numbers = month_numbers(column.levels) + 1
        values = np.append(numbers, np.nan)[values]
    return values - low if _whole_within(values, low, high) else None


def _part(table: Table, words: str, low: int, high: int) -> tuple[str, Array] | None:
    for column in table.columns:
        if (values := _ordinals(column, words, low, high)) is not None:
            return column.name, values
    return None


def _from_years(table: Table, column: Column) -> Clock:
    names: tuple[str, ...] = (column.name,)
    months = np.rint((column.values - 1970) * 12)
    if not _whole_within(column.values, 0, np.inf):  # such as 1949.083 for February
        return Clock(names, dates_of_months(months), "date")
    if month := _part(table, _MONTH, 1, 12):
        names, days = (column.name, month[0]), dates_of_months(months + month[1])
        if day := _part(table, _DAY, 1, 31):
            return _with_hours(table, Clock((*names, day[0]), days + day[1], "date"))
        return Clock(names, days, "date")
    if quarter := _part(table, _QUARTER, 1, 4):
        return Clock((column.name, quarter[0]), dates_of_months(months + 3 * quarter[1]), "date")
    return Clock(names, dates_of_months(months), "year")


def _with_hours(table: Table, clock: Clock) -> Clock:
    times_of_day = (
        (column.name, column.values / 3600)
        for column in table.columns
        if column.format.clock
        and _named(column, f"time|zeit|uhrzeit|tijd|{_HOUR}")
        and _whole_within(np.floor(column.values), 0, 86_400)
    )
    hour = next(times_of_day, None) or _part(table, _HOUR, 0, 24)
    if hour is None or not _whole_within(clock.times, -np.inf, np.inf):
        return clock
    return Clock((*clock.columns, hour[0]), clock.times + hour[1] / 24, "date")


def _holds_months(column: Column) -> bool:
    """Such as 202403."""
    values = column.values
    return _whole_within(values, 180001, 220012) and _whole_within(values % 100, 1, 12)


def _clock_of(table: Table, column: Column) -> Clock | None:
    if column.kind == "date":
        return _with_hours(table, Clock((column.name,), column.values, "date"))
    if column.kind != "number":
        return None
    if holds_years(column):
        return _from_years(table, column)
    if _holds_months(column):
        years, months = np.divmod(column.values, 100)
        return Clock((column.name,), dates_of_months((years - 1970) * 12 + months - 1), "date")
    if _whole_within(np.floor(column.values), *_SERIAL_DATES):
        return Clock((column.name,), column.values - SPREADSHEET_1970, "date")
    if _whole_within(column.values, -1e12, 1e12):
        return Clock((column.name,), column.values, "count")
    return None


def year_column(columns: Sequence[Column]) -> Column | None:
    years = (each for each in columns if holds_years(each) and _named(each, _YEAR))
    return next(years, None)


def find_clock(table: Table, time: str | None, target: str | None) -> Clock:
    if time is not None:
        if clock := _clock_of(table, table[time]):
            return clock
        raise TabtrainError(
            f"Column {shorten(time)} holds neither dates nor whole numbers, so it cannot be the "
            "time. Choose another",
            Option("time"),
            ".",
        )
    columns = [column for column in table.columns if column.name != target]
    dated = [column for column in columns if column.kind == "date" and column.missing < table.rows]
    # Of several, such as ordered and shipped, the first of those that are seldom empty.
    dated.sort(key=lambda column: column.missing > table.rows / 10)
    counters = [column for column in columns if _named(column, _COUNTER)]
    counters.sort(key=lambda column: not holds_years(column))
    for column in (*dated, *counters):
        if clock := _clock_of(table, column):
            return clock
    raise TabtrainError(
        "No column holds dates or years, and the columns' names are not periods either. "
        "Name the column that counts the periods",
        Option("time"),
        ".",
    )
