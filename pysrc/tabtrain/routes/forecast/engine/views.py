"""What the page and the report say about a finished forecast."""

from datetime import date

from tabtrain.forecasting.results import Forecast, SeriesForecast
from tabtrain.forecasting.series.observations import name_of
from tabtrain.forecasting.verdicts import verdict
from tabtrain.numbers import show_number
from tabtrain.protocol.panels import Chart, Grid, Panel, Prose
from tabtrain.routes.forecast.engine.charts import SeriesPanels
from tabtrain.routes.forecast.messages import (
    SERIES_A_PAGE,
    TITLES,
    ForecastCard,
    SeriesItem,
    SeriesPage,
    ShowSeries,
)
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import Chapter, Figure, Paragraph, Report
from tabtrain.studio.sheet.engine.decisions import assumed_chapter, decisions_in, plain_notes
from tabtrain.words import clipped

CONTROLS = {
    "target": "the “Column to forecast” setting",
    "time": "the “Time” setting",
    "by": "the “A series for each” setting",
    "every": "the “One value every” setting",
    "combine": "the “A period's rows” setting",
    "keep_last": "tick “The last period is complete”",
}
PANELS = (
    *("card", "decisions", "headline", "description", "series", "chosen", "named", *TITLES),
    *(f"small{place}" for place in range(SERIES_A_PAGE)),
)
_MOST_REPORTED = 60


def _remark(series: SeriesForecast) -> str:
    if series.score is None:
        return "Too short to check"
    error, naive = (show_number(e, 2) for e in (series.score.error, series.score.baseline_error))
    return f"Off by {error}, against {naive}"


def _notes(forecast: Forecast) -> list[str]:
    notes = [for_page(note, CONTROLS) for note in plain_notes(forecast.notes)]
    if forecast.refused:
        notes.append(f"Series without a forecast: {len(forecast.refused):,}. The list says why.")
    return notes


def overview(forecast: Forecast) -> dict[str, Panel | None]:
    collection = forecast.collection
    found = {
        "target": clipped(collection.target, 30),
        "time": clipped(", ".join(collection.time), 30),
        "by": clipped(", ".join(collection.by), 30) or "one series",
        "every": collection.frequency.noun,
        "combine": {"sum": "sum", "mean": "average", None: "one each"}[collection.combine],
        "horizon": str(forecast.horizon),
        "reach": f"{collection.frequency.count(forecast.horizon)} ahead",
    }
    return {
        "card": ForecastCard(found, _notes(forecast)),
        "decisions": decisions_in(forecast.notes),
        "headline": Prose(forecast.headline),
        "description": Prose(forecast.description),
    }


def series_panels(forecast: Forecast, asked: ShowSeries) -> dict[str, Panel | None]:
    """The chosen series in full and, if there are several, a page of the list."""
    ready = forecast.series
    chosen = asked.chosen if 0 <= asked.chosen < len(ready) else 0
    panels = SeriesPanels(forecast, ready[chosen]).panels()
    if len(forecast.collection.series) == 1:
        return panels
    name = clipped(ready[chosen].name)
    panels["chosen"] = Prose(
        f"{name}: {verdict(ready[chosen].score, forecast.collection.frequency)}"
    )
    panels["named"] = Prose(f"This is {name}. Choose another under Forecast.")
    names = [*(each.name for each in ready), *map(name_of, forecast.refused)]
    wanted, reasons = asked.find.strip().casefold(), [*forecast.refused.values()]
    matches = [number for number, name in enumerate(names) if wanted in name.casefold()]
    pages = max(-(-len(matches) // SERIES_A_PAGE), 1)
    start = min(asked.page, pages - 1) * SERIES_A_PAGE
    items = []
    for place, number in enumerate(matches[start : start + SERIES_A_PAGE]):
        has_forecast = number < len(ready)
        remark = _remark(ready[number]) if has_forecast else reasons[number - len(ready)]
        items.append(SeriesItem(number, clipped(names[number], 80), remark, has_forecast))
        if has_forecast:
            panels[f"small{place}"] = SeriesPanels(forecast, ready[number]).outlook(small=True)
    caption = f"{start + 1:,}–{start + len(items):,} of {len(matches):,}" if items else "No match"
    return panels | {"series": SeriesPage(start // SERIES_A_PAGE, pages, caption, items, chosen)}


def report_of(forecast: Forecast, file: str, chosen: int) -> Report:
    ready, notes = forecast.series, plain_notes([*forecast.table.notes, *forecast.notes])
    opening = [
        Paragraph(f"From {file}, on {date.today().isoformat()}. {forecast.description}"),
        Paragraph(forecast.headline, "verdict"),
        *(Paragraph(for_page(note)) for note in notes),
        *(Paragraph(refusal, "warning") for refusal in forecast.refusals[:_MOST_REPORTED]),
    ]
    series = ready[chosen if 0 <= chosen < len(ready) else 0]
    panels = SeriesPanels(forecast, series).panels().items()
    figures = [
        Figure(TITLES[name], each) for name, each in panels if isinstance(each, Chart | Grid)
    ]
    assumed = assumed_chapter(each.sentence for each in forecast.assumptions)
    chapters = [Chapter("", opening), Chapter(series.name, figures=figures), *assumed]
    if len(ready) > 1:
        small = [
            Figure(f"{clipped(each.name)}. {_remark(each)}", SeriesPanels(forecast, each).outlook())
            for each in ready[:_MOST_REPORTED]
        ]
        heading = "Every series" if len(small) == len(ready) else f"The first {len(small)} series"
        chapters.append(Chapter(heading, figures=small, small=True))
    return Report(f"Forecast of {clipped(forecast.collection.target)}", chapters)
