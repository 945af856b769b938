"""A forecast of the user's own table, and the panels that describe it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tabtrain.protocol.messages import Request, Setup
from tabtrain.protocol.panels import Custom
from tabtrain.studio.messages import Page

SERIES_A_PAGE = 8
# By setting: what it adds to the option `keep`.
KEEPS = {f"keep_{each}": each for each in ("first", "strays", "repeats", "closed", "outliers")}
# These settings answer questions about one file, so they must not reach the next.
FILE_ANSWERS = ("keep_last", "first_year", *KEEPS)
# The rest hold for a new version of the same table too.
ANSWERS = ("every", "combine", "first_month", *FILE_ANSWERS)
TITLES = {
    "outlook": "History and forecast",
    "backtest": "The same method, without the latest periods",
    "trend": "Trend",
    "day": "Through the day",
    "week": "Through the week",
    "month": "Through the month",
    "year": "Through the year",
    "holidays": "Holidays and dates that stand out",
    "lifts": "Columns that are known ahead",
    "outliers": "Odd values that were left out",
    "values": "The forecast, period by period",
    "methods": "What each method contributes",
}


@dataclass
class ForecastSetup(Setup):
    options: dict[str, Any]  # fields of ForecastOptions
    columns: dict[str, Any] = field(default_factory=dict)  # the fields that name columns


@dataclass
class ShowSeries(Request[None]):
    topic = "series"
    find: str = ""
    page: int = 0
    chosen: int = 0  # among the total, if there is one, and then all the series
    column: str = ""  # whose coming values are shown


@dataclass
class OfferForecast(Request[None]):
    """As a file for the page to fetch."""

    topic = "exports"
    suffix: str
    total: bool = False


@dataclass
class ForecastCard(Custom):
    found: dict[str, str]  # what each choice came to, in words
    notes: Sequence[str]
    feels_holidays: bool
    regions: dict[str, str]  # of the country whose holidays are used: their names, by code
    has_total: bool


@dataclass
class SeriesItem:
    number: int
    name: str
    remark: str
    has_forecast: bool


@dataclass
class SeriesPage(Page):
    items: Sequence[SeriesItem]
    chosen: int
    menu: Sequence[tuple[int, str]]  # the first series that have a forecast, and the chosen one


@dataclass
class ComingValues(Custom):
    """One column that can be known ahead, in the periods of the chosen series' forecast."""

    columns: Sequence[str]
    column: str
    is_used: bool
    choices: Sequence[str | float]  # with none, it holds any number
    hint: str
    key: dict[str, str]  # with `time`, what a row of the option `future` names
    time: str
    periods: Sequence[str]
    labels: Sequence[str]
    values: Sequence[str | float | None]
