"""A model's report: the page's panels, with where they came from and every caution."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from tabtrain.protocol.panels import Chart, Grid, Prose
from tabtrain.routes.table.engine.results import Result, training_sentence
from tabtrain.routes.table.messages import TITLES
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import Chapter, Figure, Paragraph, Report
from tabtrain.studio.sheet.engine.decisions import assumed_chapter, plain_notes
from tabtrain.tables.evaluation.opening import case_name
from tabtrain.tables.model import Model
from tabtrain.words import counted

_CAVEAT = "The scores hold only for new rows like these, and nothing here shows what causes what."
_STYLES: dict[str, Any] = {"verdict": "verdict", "leak": "warning"}
_PLAIN = ("scatter", "confusion", "importance", "words", "gains", "top")  # the others fold away


def _date_and_time(time: datetime) -> str:
    return f"{time.day} {time:%B %Y} at {time:%H:%M}"


def _split_sentence(model: Model) -> str:
    if not model.scores:
        return "No rows were held out."
    split = model.split
    ways = [f"from the latest, by {split.columns[0]}"] if split.kind == "time" else []
    ways += [f"in whole groups, by {', '.join(split.groups)}"] if split.groups else []
    words = ", and ".join(ways) or "at random"
    return f"It was scored on {counted(model.scores.rows, 'row')}, held out {words}."


def _origin(result: Result) -> Chapter:
    model, made = result.model, result.provenance
    if made:
        said, left_out = f"Trained on {made.source}, on {_date_and_time(made.time)}.", made.left_out
    else:
        now = _date_and_time(datetime.now())
        said = f"This report was made on {now}, from a saved model's file."
        left_out = [(name, "your choice") for name in model.recipe.drop]
    inputs = ", ".join(each.name for each in model.inputs)
    unused = ", ".join(f"{name} ({reason})" for name, reason in left_out)
    texts = [said, training_sentence(model), _split_sentence(model), f"It learned from: {inputs}."]
    if unused or made:
        texts.append(f"Left out: {unused}." if unused else "No column was left out.")
    return Chapter("Where it came from", [*map(Paragraph, texts)])


def _paragraphs(result: Result, *names: str) -> list[Paragraph]:
    panels = ((name, result.panels.get(name)) for name in names)
    return [
        Paragraph(e.text, _STYLES.get(name, "plain")) for name, e in panels if isinstance(e, Prose)
    ]


def _figures(result: Result, names: Iterable[str]) -> list[Figure]:
    panels = ((name, result.panels.get(name)) for name in names)
    return [Figure(TITLES[name], each) for name, each in panels if isinstance(each, Chart | Grid)]


def _what_to_do(result: Result) -> list[Chapter]:
    if not (advice := _paragraphs(result, "advice")):
        return []
    case = case_name(result.model.predictor.target, result.model.positive)
    terms = (
        f"A real case is a row with {case}. A miss is a real case that is not flagged, and a false "
        "alarm is any other row that is flagged."
    )
    return [Chapter("What to do", [*advice, Paragraph(terms)], _figures(result, ["policies"]))]


def report_of(result: Result, outdated: str) -> Report:
    opening = _paragraphs(result, "verdict", "drivers", "leak")
    if outdated:
        opening.insert(0, Paragraph(f"This model is out of date: {outdated}.", "warning"))
    assumed = [each.sentence for each in result.model.assumptions]
    assumed += result.provenance.assumed if result.provenance else ()
    cautions = [*map(for_page, plain_notes(result.model.notes)), _CAVEAT]
    chapters = [Chapter("", opening), *_what_to_do(result)]
    chapters.append(
        Chapter("The evidence", _paragraphs(result, "method"), _figures(result, _PLAIN))
    )
    if curves := [Figure("", curve) for curve in result.curves]:
        chapters.append(Chapter(TITLES["curves"], figures=curves, small=True))
    others = _figures(result, (name for name in TITLES if name not in (*_PLAIN, "policies")))
    chapters += [
        Chapter("Cautions", [*map(Paragraph, cautions)]),
        _origin(result),
        *assumed_chapter(assumed),
        Chapter("The statistics", _paragraphs(result, "headline", "split"), others, folded=True),
    ]
    return Report(f"A model of {result.model.target}", chapters)
