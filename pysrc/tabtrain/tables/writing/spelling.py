"""Values as text: predictions, durations, and cells that are safe to open in a spreadsheet."""

import math

from tabtrain.core.arrays import Array
from tabtrain.stats.targets import Target
from tabtrain.tables.parsing.durations import IN_WORDS
from tabtrain.tables.parsing.formats import DECIMAL_MARKS, ColumnFormat
from tabtrain.tables.parsing.normalising import trim_cell
from tabtrain.tables.parsing.numerals import parse_number

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_text(cell: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run. Numbers stay as they are."""
    if cell[:1].isalnum() or cell[:1] == "'" or not trim_cell(cell).startswith(_FORMULA_STARTS):
        return cell
    if cell[0] == "-" and cell[1:].replace(".", "", 1).isdecimal():
        return cell
    if not trim_cell(cell).strip("-"):  # a dash for "nothing" has nothing to run
        return cell
    is_number = any(not math.isnan(parse_number(cell, mark)) for mark in DECIMAL_MARKS)
    return cell if is_number else f"'{cell}"


def spell_numbers(values: Array) -> list[str]:
    return [f"{value:.12g}" for value in values.tolist()]


def spell_duration(seconds: float, time_format: str) -> str:
    """Rounded to the format's last place."""
    if not abs(seconds) < 1e15:
        return "" if math.isnan(seconds) else f"{seconds:.3g}"
    decimals = time_format.count("0")
    step = 10.0**-decimals if "s" in time_format else 60
    whole, fraction = divmod(round(abs(seconds) / step), 10**decimals)
    minutes, second = divmod(whole, 60) if "s" in time_format else (whole, 0)
    hour, minute = divmod(minutes, 60)
    sign = "-" if seconds < 0 and (whole or fraction) else ""
    decimal_part = f"{'.' if '.' in time_format else ','}{fraction:0{decimals}}" if decimals else ""
    if time_format.startswith(IN_WORDS):
        larger = [f"{count}{letter}" for count, letter in ((hour, "h"), (minute, "m")) if count]
        least = [f"{second}{decimal_part}s"] if second or fraction or not larger else []
        return sign + " ".join([*larger, *least])
    ending = f":{second:02}{decimal_part}" if "ss" in time_format else ""
    if time_format.endswith("AM"):
        hour, ending = (hour - 1) % 12 + 1, f"{ending} {'AM' if hour % 24 < 12 else 'PM'}"
    width = 2 if time_format.startswith(("hh", "mm")) else 1
    if time_format.startswith("m") or (time_format.startswith("[h") and not hour):
        return f"{sign}{minutes:0{width}}{ending}"
    return f"{sign}{hour:0{width}}:{minute:02}{ending}"


def spell_span(seconds: float, time_format: str) -> str:
    """A difference between two times, which is never AM or PM."""
    return spell_duration(seconds, time_format.removesuffix(" AM"))


def spell_measure(value: float, form: ColumnFormat) -> str | None:
    """A number that must not be written plainly, as a text that `read_measure` reads back."""
    if form.clock:
        return spell_duration(value, form.clock)
    return f"{value * 100:.10g}%".replace(".", form.decimal or ".") if form.percent else None


def spell_predictions(target: Target, values: Array) -> list[str]:
    """Numbers, times, or the names of the classes at these positions."""
    if target.classes:
        return [target.classes[at] for at in values.tolist()]
    if target.time_format:
        return [spell_duration(value, target.time_format) for value in values.tolist()]
    return spell_numbers(values)
