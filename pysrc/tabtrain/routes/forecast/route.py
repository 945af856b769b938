"""Only settings that say nothing about the user's table are in the address."""

from tabtrain.page.route import Route
from tabtrain.protocol.settings import Choice, Flag, Number, Values
from tabtrain.routes.forecast.messages import SERIES_A_PAGE, TITLES, ForecastSetup, ShowSeries
from tabtrain.studio.sheet.settings import READING, SAMPLE

_EVERY = {each: each.title() for each in ("hour", "day", "week", "month", "quarter", "year")}


def setup(values: Values) -> ForecastSetup:
    chosen = {name: values[name] for name in ("horizon", "every", "combine", "keep_last")}
    return ForecastSetup({name: value for name, value in chosen.items() if value})


ROUTE = Route(
    name="forecast",
    group="data",
    position=6,
    label="Forecast",
    title="Forecast what comes next",
    teaser="Bring dates and numbers, and see what comes next, with how far to trust it.",
    settings=(
        SAMPLE,
        Number("horizon", "Periods ahead", None, 1, 1000),
        Choice("every", "One value every", {"": "Automatic"} | _EVERY),
        Choice("combine", "A period's rows", {"": "Automatic", "sum": "Sum", "mean": "Average"}),
        Flag("keep_last", "The last period is complete", False),
    ),
    setups={"main": setup},
    forms={
        "series": lambda fields: ShowSeries(
            fields["find"], int(fields["page"] or 0), int(fields["chosen"] or 0)
        )
    },
    widgets=(
        "tabtrain.studio.sheet.page.source",
        "tabtrain.studio.sheet.page.rows",
        "tabtrain.studio.sheet.page.decisions",
        "tabtrain.studio.page.drops",
        "tabtrain.studio.page.tabs",
        ".page.choices",
        ".page.series",
        ".page.downloads",
    ),
    facts={"titles": TITLES, "series": SERIES_A_PAGE, "reading": READING},
)
