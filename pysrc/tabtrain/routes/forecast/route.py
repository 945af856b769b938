"""Only settings that say nothing about the user's table are in the address."""

from tabtrain.page.route import Route
from tabtrain.protocol.settings import Choice, Flag, Number, Values
from tabtrain.routes.forecast.messages import (
    ANSWERS,
    KEEPS,
    SERIES_A_PAGE,
    TITLES,
    ForecastSetup,
    ShowSeries,
)
from tabtrain.routes.forecast.page.countries import HOLIDAYS
from tabtrain.studio.settings import READING, SAMPLE

_EVERY = {each: each.title() for each in ("hour", "day", "week", "month", "quarter", "year")}


def setup(values: Values) -> ForecastSetup:
    chosen = {name: values[name] for name in ("horizon", "holidays", *ANSWERS) if name not in KEEPS}
    chosen["keep"] = [kept for name, kept in KEEPS.items() if values[name]]
    return ForecastSetup({name: value for name, value in chosen.items() if value})


ROUTE = Route(
    name="forecast",
    group="data",
    position=1,
    title="Forecast",
    manual="forecasting.html",
    teaser="Bring dates and numbers, and see what comes next, with how far to trust it.",
    settings=(
        SAMPLE,
        Number("horizon", "Periods ahead", None, 1, 1000),
        Choice("every", "One value every", {"": "Automatic"} | _EVERY),
        Choice("combine", "A period's rows", {"": "Automatic", "sum": "Sum", "mean": "Average"}),
        HOLIDAYS,
        Flag("keep_last", "The last period is complete", False),
        Flag("keep_first", "The first period is complete", False),
        Flag("keep_strays", "Keep rows dated far from the others", False),
        Flag("keep_repeats", "Keep rows that repeat exactly", False),
        Flag("keep_closed", "Forecast series that have stopped", False),
        Flag("keep_outliers", "Learn from freak values", False),
        Number("first_year", "First calendar year", None, 1000, 2999),
        Number("first_month", "Month in which a year begins", None, 1, 12),
    ),
    setups={"main": setup},
    forms={
        "series": lambda fields: ShowSeries(
            fields["find"], int(fields["page"] or 0), int(fields["chosen"] or 0), fields["column"]
        )
    },
    facts={"titles": TITLES, "series": SERIES_A_PAGE, "reading": READING},
)
