"""Assumptions and questions, as the page shows them."""

from collections.abc import Iterable, Sequence

from tabtrain.assumptions import Alternative, Assumption, Question, assumptions_in, distinct
from tabtrain.studio.messages import Chapter, Paragraph
from tabtrain.studio.sheet.messages import Change, Decision, Decisions


def _changes(alternatives: Sequence[Alternative]) -> list[Change]:
    return [Change(e.label[:1].upper() + e.label[1:], dict(e.options)) for e in alternatives]


def decisions_in(notes: Iterable[str], questions: Sequence[Question] = ()) -> Decisions:
    return Decisions(
        [Decision(each.sentence, _changes(each.alternatives)) for each in assumptions_in(notes)],
        [Decision(each.text, _changes(each.answers)) for each in distinct(questions)],
    )


def plain_notes(notes: Iterable[str]) -> list[str]:
    return [note for note in notes if not isinstance(note, Assumption | Question)]


def assumed_chapter(decisions: Decisions) -> list[Chapter]:
    """For a report. There is none if nothing was assumed."""
    paragraphs = [Paragraph(each.text) for each in decisions.assumptions]
    return [Chapter("What was assumed", paragraphs)] if paragraphs else []
