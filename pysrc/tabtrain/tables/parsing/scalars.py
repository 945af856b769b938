"""One raw value, read under a remembered format just as a file's cell would be."""

import datetime
import math
import numbers
import re

import numpy as np

from tabtrain.errors import TabtrainError
from tabtrain.tables.parsing.dates import dates_from_numbers, parse_date
from tabtrain.tables.parsing.durations import parse_duration
from tabtrain.tables.parsing.formats import DECIMAL_MARKS, ColumnFormat, DateOrder
from tabtrain.tables.parsing.normalising import category_key, is_missing_text
from tabtrain.tables.parsing.numerals import parse_number
from tabtrain.words import quoted

PLAIN_DECIMAL = re.compile(r"[-+ 0-9]+\.[0-9 ]+")
LABELLED = re.compile(
    r"\s*[-(]?(?:[^\d\s.,(-]{1,4} ?-?\d[\d.,' ]*\)?|\d[\d.,' ]*[^\d\s.,]{1,12})\s*$"
)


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
        by_choice = {order: parse_date(text, order, form) for order in orders}
        if not math.isnan(number := parse_number(text, ".")):
            by_choice[None] = float(dates_from_numbers(np.array([number]), form)[0])
    elif form.clock:
        by_choice = {None: parse_duration(text, form.clock)}
    else:
        by_choice = {mark: parse_number(text, mark, form) for mark in DECIMAL_MARKS}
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
    stored = parse_number(text, ".") / (100 if form.percent else 1) if exact else math.nan
    readings = {stored} if exact else cell_readings(text, form)
    if len(readings) > 1 and form.magnitudes:  # its file showed no mark, and Python's is a point
        fitting = set(filter(form.fits, readings))
        plain = {parse_number(text, ".", form)} if PLAIN_DECIMAL.fullmatch(text) else readings
        readings = fitting if len(fitting) == 1 else plain
    if len(readings) > 1:
        clear = "year-month-day" if form.kind == "date" else "a number without separators"
        raise TabtrainError(f"{quoted(text)} is ambiguous. Give it as {clear}.")
    return next(iter(readings - declared_values(form)), math.nan)


def in_other_unit(value: object, form: ColumnFormat) -> bool:
    """Whether a value that could not be read is a number in a currency or unit of its own."""
    text = spell_value(value)
    if form.kind != "number" or form.edition == 1 or not LABELLED.match(text):
        return False
    return not (is_missing_text(text, form) or cell_readings(text, form))


def read_category(value: object, form: ColumnFormat) -> str | None:
    """A value of a category or text column as its `category_key`. None if it is missing."""
    return category_key(spell_value(value), form)
