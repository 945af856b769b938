"""One raw value, read under a remembered format just as a file's cell would be."""

import datetime
import math
import numbers

from tabtrain.errors import TabtrainError
from tabtrain.tables.reading.formats import DECIMAL_MARKS, ColumnFormat, DateOrder, shorten
from tabtrain.tables.reading.values.dates import date_from_number, parse_date
from tabtrain.tables.reading.values.numerals import parse_number
from tabtrain.tables.reading.values.words import category_key, is_missing_text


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


def cell_readings(text: str, form: ColumnFormat) -> set[float]:
    """The values that a text can have: by the format's convention, or else by either one."""
    by_choice: dict[str | None, float]
    if form.kind == "date":
        orders: set[DateOrder] = {"dmy", "mdy", form.date_order or "dmy"}
        by_choice = {order: parse_date(text, order) for order in orders}
        if not math.isnan(number := parse_number(text, ".")):
            days, exists = date_from_number(number)
            by_choice[None] = days if exists else math.nan
    else:
        by_choice = {mark: parse_number(text, mark, form.unit) for mark in DECIMAL_MARKS}
    preferred = by_choice.get(form.date_order if form.kind == "date" else form.decimal, math.nan)
    if not math.isnan(preferred):
        return {preferred}
    return {value for value in by_choice.values() if not math.isnan(value)}


def declared_values(form: ColumnFormat) -> set[float]:
    """The numbers or dates declared missing, so that -200 also covers -200,0."""
    return {value for text in form.missing for value in cell_readings(text, form)}


def read_measure(value: object, form: ColumnFormat) -> float:
    """A value of a number or date column as a float. NaN if it is missing or a stray word."""
    text = spell_value(value)
    if is_missing_text(text, form):
        return math.nan
    exact = form.kind == "number" and is_plain_number(value)
    readings = {parse_number(text, ".")} if exact else cell_readings(text, form)
    if len(readings) > 1:
        clear = "year-month-day" if form.kind == "date" else "a number without separators"
        raise TabtrainError(f"{shorten(text)} is ambiguous. Give it as {clear}.")
    return next(iter(readings - declared_values(form)), math.nan)


def read_category(value: object, form: ColumnFormat) -> str | None:
    """A value of a category or text column as its `category_key`. None if it is missing."""
    return category_key(spell_value(value), form)
