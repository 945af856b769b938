"""What the page and the report say about a finished forecast."""

from collections.abc import Mapping, Sequence
from datetime import date

from tabtrain.forecasting.explanations import effect_sentences
from tabtrain.forecasting.public_holidays import regions_of
from tabtrain.forecasting.results import Forecast, SeriesForecast
from tabtrain.forecasting.series.observations import name_of
from tabtrain.forecasting.verdicts import show_error, verdict
from tabtrain.protocol.panels import Chart, Grid, Panel, Prose
from tabtrain.routes.forecast.engine.charts import SeriesPanels
from tabtrain.routes.forecast.engine.scenario import coming_panel, movement, scenario_sentences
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
    "holidays": "the “Holidays” setting",
    "keep_last": "tick “The last period is complete”",
}
PANELS = (
    *("card", "decisions", "headline", "description", "series", "chosen", "coming", "moved"),
    *TITLES,
    *(f"small{place}" for place in range(SERIES_A_PAGE)),
)
_MOST_REPORTED, _MOST_IN_MENU = 60, 200


def _remark(series: SeriesForecast) -> str:
    if not (score := series.score):
        return "Too short to check"
    error, naive = (show_error(each, score) for each in (score.error, score.baseline_error))
    return f"Off by {error}, against {naive}"


def _ready(forecast: Forecast) -> list[SeriesForecast]:
    return [forecast.total, *forecast.series] if forecast.total else [*forecast.series]


def _about(forecast: Forecast, series: SeriesForecast) -> str:
    if len(forecast.collection.series) == 1:
        return forecast.outlook(series)
    return f"{forecast.outlook(series)} {verdict(series.score, 'That')}"


def _notes(forecast: Forecast) -> list[str]:
    notes = [for_page(note, CONTROLS) for note in plain_notes(forecast.notes)]
    if forecast.refused:
        notes.append(f"Series without a forecast: {len(forecast.refused):,}. The list says why.")
    return notes


def overview(forecast: Forecast, holidays: str | None) -> dict[str, Panel | None]:
    collection = forecast.collection
    found = {
        "target": clipped(collection.target, 30),
        "time": clipped(", ".join(collection.time), 30),
        "by": clipped(", ".join(collection.by), 30) or "none",
        "every": collection.frequency.noun,
        "combine": {"sum": "sum", "mean": "average", None: "one"}[collection.combine],
        "horizon": str(forecast.horizon),
        "reach": f"{collection.frequency.count(forecast.horizon)} ahead",
    }
    regions, feels = regions_of(holidays) if holidays else {}, collection.frequency.feels_holidays
    return {
        "card": ForecastCard(found, _notes(forecast), feels, regions, bool(forecast.total)),
        "decisions": decisions_in(forecast.notes),
        "headline": Prose(forecast.headline),
        "description": Prose(forecast.description),
    }


def series_panels(
    forecast: Forecast, asked: ShowSeries, plain: Forecast | None
) -> dict[str, Panel | None]:
    """The chosen series in full and, if there are several, a page of the list.

    `plain` is the forecast without the values that the user filled in, if there are any.
    """
    ready = _ready(forecast)
    chosen = asked.chosen if 0 <= asked.chosen < len(ready) else 0
    series, before = ready[chosen], _ready(plain)[chosen] if plain else None
    panels = SeriesPanels(forecast, series).panels(before) | {
        "chosen": Prose(_about(forecast, series)),
        "coming": coming_panel(forecast, series, asked.column),
        "moved": Prose(movement(forecast, before, series)) if before else None,
    }
    if len(forecast.collection.series) == 1:
        return panels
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
    listed = sorted({*range(min(len(ready), _MOST_IN_MENU)), chosen})
    menu = [(number, clipped(names[number])) for number in listed]
    caption = f"{start + 1:,}–{start + len(items):,} of {len(matches):,}" if items else "No match"
    return panels | {
        "series": SeriesPage(start // SERIES_A_PAGE, pages, caption, items, chosen, menu)
    }


def report_of(
    forecast: Forecast, file: str, chosen: int, future: Sequence[Mapping[str, object]]
) -> Report:
    ready, notes = _ready(forecast), plain_notes([*forecast.table.notes, *forecast.notes])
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
    found = [Paragraph(_about(forecast, series))]
    found += map(Paragraph, effect_sentences(series.findings, ""))
    found += (Paragraph(caution, "warning") for caution in forecast.cautions(series))
    chapters = [Chapter("", opening), Chapter(series.name, found, figures), *assumed]
    if future:
        filled = [*map(Paragraph, scenario_sentences(forecast, future))]
        chapters.append(Chapter("What was filled in for the coming periods", filled))
    if len(ready) > 1:
        small = [
            Figure(f"{clipped(each.name)}. {_remark(each)}", SeriesPanels(forecast, each).outlook())
            for each in ready[:_MOST_REPORTED]
        ]
        heading = "Every series" if len(small) == len(ready) else f"The first {len(small)} series"
        chapters.append(Chapter(heading, figures=small, small=True))
    return Report(f"Forecast of {clipped(forecast.collection.target)}", chapters)
