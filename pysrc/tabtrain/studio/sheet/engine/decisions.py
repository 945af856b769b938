"""Assumptions and questions, as the page shows them."""

import re
from collections.abc import Iterable, Sequence

from tabtrain.assumptions import Alternative, Assumption, Question, assumptions_in, distinct
from tabtrain.studio.messages import Chapter, Paragraph
from tabtrain.studio.sheet.messages import Change, Decision, Decisions
from tabtrain.tables.table import Table
from tabtrain.words import quoted

_QUOTED = re.compile(r"""(?<!\w)(['"])(?:\\.|[^\\])*?\1""")  # as `quoted` writes a text


def _changes(alternatives: Sequence[Alternative]) -> list[Change]:
    return [Change(e.label[:1].upper() + e.label[1:], dict(e.options)) for e in alternatives]


def decisions_in(notes: Iterable[str], questions: Sequence[Question] = ()) -> Decisions:
    return Decisions(
        [Decision(each.sentence, _changes(each.alternatives)) for each in assumptions_in(notes)],
        [Decision(each.text, _changes(each.answers)) for each in distinct(questions)],
    )


def plain_notes(notes: Iterable[str]) -> list[str]:
    return [note for note in notes if not isinstance(note, Assumption | Question)]


def assumed_without_cells(table: Table) -> list[str]:
    """For a report, which is passed on. A word that means missing gives nothing away."""
    names = {*map(quoted, [*table.names, *table.sheets])}
    return [
        each.sentence
        if each.topic == "missing"
        else _QUOTED.sub(lambda found: found[0] if found[0] in names else "'…'", each.sentence)
        for each in table.assumptions
    ]


def assumed_chapter(sentences: Iterable[str]) -> list[Chapter]:
    """For a report. There is none if nothing was assumed."""
    paragraphs = [*map(Paragraph, sentences)]
    return [Chapter("What was assumed", paragraphs)] if paragraphs else []
