"""What a form for one row starts with, on the site and in an exported page."""

from tabtrain.numbers import spell_number
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.table import iso_date
from tabtrain.tables.writing.spelling import spell_measure
from tabtrain.words import clipped

_MOST_OPTIONS = 40
_UNSEEN = "(something else)"


def _raw_measure(each: Input, cell: float) -> str | float:
    if each.format.kind == "date":
        return iso_date(cell)
    return spell_measure(cell, each.format) or cell


def typical_value(each: Input) -> str | float:
    if each.vocabulary:
        return ""
    if each.has_levels:
        return each.levels[int(each.typical) - each.ordered]
    return _raw_measure(each, each.typical)


def seen_values(each: Input) -> tuple[str | float, str | float]:
    """The ends of a number's or a date's training range."""
    return _raw_measure(each, each.low), _raw_measure(each, each.high)


def as_typed(each: Input, value: str | float) -> str:
    if isinstance(value, str):
        return value
    return spell_number(value).replace(".", each.format.decimal or ".")


def options_of(each: Input) -> list[tuple[str, str]]:
    """Values with their labels, or none if the value is to be typed."""
    if not each.has_levels or len(each.levels) > _MOST_OPTIONS:
        return []
    options = [(level, clipped(level)) for level in each.levels if level]
    return [*options, ("", "(empty)"), (_UNSEEN, _UNSEEN)]


def mistake_opening(each: Input) -> str:
    """To be ended by what was typed."""
    kind = "time" if each.format.clock else each.format.kind
    example = as_typed(each, typical_value(each))
    return f"{clipped(each.name)} must be a {kind} such as {example}, or empty, not"
