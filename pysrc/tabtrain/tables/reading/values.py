"""One raw value, read under a remembered format just as a file's cell would be."""

import datetime
import math
import numbers

from tabtrain.errors import TabtrainError
from tabtrain.tables.reading.dates import parse_date
from tabtrain.tables.reading.formats import ColumnFormat, shorten
from tabtrain.tables.reading.numerals import parse_number
from tabtrain.tables.reading.words import category_key, is_missing_text


def is_plain_number(value: object) -> bool:
    """Whether a Python or numpy value is a number that a float holds without loss."""
    if isinstance(value, numbers.Integral):
        return not isinstance(value, bool) and abs(int(value)) <= 2**53
    return isinstance(value, numbers.Real)


def spell_value(value: object) -> str:
    """A Python, numpy or pandas value as the text of a cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _readings(text: str, form: ColumnFormat) -> set[float]:
    """Every value that the text can have. A format that is silent allows either convention."""
    if form.kind == "date":
        orders = [form.date_order] if form.date_order else ["dmy", "mdy"]
        values = [parse_date(text, order) for order in orders]  # type: ignore[arg-type]
    else:
        values = [parse_number(text, mark) for mark in (".", ",")]  # type: ignore[arg-type]
        if form.decimal and not math.isnan(preferred := values[form.decimal == ","]):
            return {preferred}
    return {value for value in values if not math.isnan(value)}


def declared_values(form: ColumnFormat) -> set[float]:
    """The numbers or dates declared missing, so that -200 also covers -200,0."""
    return {value for text in form.missing for value in _readings(text, form)}


def read_measure(value: object, form: ColumnFormat) -> float:
    """A value of a number or date column as a float. NaN if it is missing or a stray word."""
    text = spell_value(value)
    if is_missing_text(text, form):
        return math.nan
    exact = form.kind == "number" and is_plain_number(value)
    readings = {parse_number(text, ".")} if exact else _readings(text, form)
    if len(readings) > 1:
        clear = "year-month-day" if form.kind == "date" else "a number without separators"
        raise TabtrainError(f"{shorten(text)} is ambiguous. Give it as {clear}.")
    return next(iter(readings - declared_values(form)), math.nan)


def read_category(value: object, form: ColumnFormat) -> str | None:
    """A value of a category or text column as its `category_key`. None if it is missing."""
    return category_key(spell_value(value), form)
