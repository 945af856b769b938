"""Cells as durations or times of day, in seconds.

A time format, which `ColumnFormat.clock` holds, is a spelling such as "h:mm:ss", "m:ss.00",
"hh:mm AM" or "h m s". A part in square brackets is written only where it is needed.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from tabtrain.tables.parsing.normalising import trim_cell

IN_WORDS = "h m s"
WITH_COLONS = re.compile(
    r"(?P<sign>[-+])?(?:(?P<d>\d{1,5}) ?(?:days?,?|d) \+?)?(?P<h>\d{1,5})"
    r"(?::(?P<m>\d\d)(?::(?P<s>\d\d))?(?:[.,](?P<fraction>\d{1,9}))?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])\.?m\.?| ?h| uhr| min)?",
    re.ASCII,
)
WITH_LETTERS = re.compile(
    r"(?P<sign>-)?(?:pt?)?(?:(?P<d>\d{1,5}) ?d(?:ays?)?[, t]*)?"
    r"(?:(?P<h>\d{1,5}) ?h(?:ours?|rs?)?[, ]*)?(?:(?P<m>\d{1,5}) ?m(?:in(?:ute)?s?)?[, ]*)?"
    r"(?:(?P<s>\d{1,7})(?:[.,](?P<fraction>\d{1,9}))? ?s(?:ec(?:ond)?s?)?)?",
    re.ASCII,
)
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


class DurationSyntax(NamedTuple):
    """Where a duration's fields are among the cell's digits. It fits any cell of the same shape."""

    fields: dict[str, range]
    colons: bool
    negative: bool
    half: str | None

    @property
    def is_short(self) -> bool:
        """As in 12:30, which may be hours and minutes, or minutes and seconds."""
        return self.colons and not self.half and self.fields.keys() <= {"h", "m", "fraction"}


def digit_fields(parts: Mapping[str, str | None]) -> dict[str, range]:
    """The positions, among all the digits, of each part that is made of them."""
    fields, position = {}, 0
    for part, spelled in parts.items():
        if spelled and spelled.isdigit():
            fields[part] = range(position, position + len(spelled))
            position += len(spelled)
    return fields


def field_value(digits: Sequence[Any], places: Sequence[int]) -> Any:
    """A digit is an int, or an array of them."""
    return reduce(lambda number, place: number * 10 + digits[place], places, 0)


def duration_syntax(text: str) -> DurationSyntax | None:
    text = " ".join(trim_cell(text).lower().split())
    match = WITH_COLONS.fullmatch(text) or WITH_LETTERS.fullmatch(text)
    if not match or not (fields := digit_fields(match.groupdict())):
        return None
    half = match.groupdict().get("half")
    return DurationSyntax(fields, match.re is WITH_COLONS, match["sign"] == "-", half)


def duration_from_digits(
    syntax: DurationSyntax, digits: Sequence[Any], time_format: str
) -> tuple[Any, Any]:
    """Seconds, and whether the cell is a possible duration."""
    days, hours, minutes, seconds, fraction = (
        field_value(digits, syntax.fields.get(name, ())) for name in (*_SECONDS, "fraction")
    )
    possible = (minutes < 60) & (seconds < 60) if syntax.colons else True
    minutes_first = time_format.startswith(("m", "[h", "h:mm:", IN_WORDS))
    minutes_first &= not time_format.endswith("AM")
    if syntax.is_short and (minutes_first or "fraction" in syntax.fields):
        hours, minutes, seconds = 0, hours, minutes
    if syntax.half:
        possible, hours = possible & (hours <= 12), hours % 12 + (12 if syntax.half == "p" else 0)
    scale = 10.0 ** len(syntax.fields.get("fraction", ()))
    rest = ((hours * 3600.0 + minutes * 60.0 + seconds) * scale + fraction) / scale
    if syntax.negative and syntax.colons and "d" in syntax.fields:
        return rest - days * 86_400.0, possible  # as Python writes it: -1 day, 23:00:00
    total = days * 86_400.0 + rest
    return 0.0 - total if syntax.negative else total, possible


def parse_duration(text: str, time_format: str) -> float:
    """Seconds, or NaN if the text is no duration."""
    if not (syntax := duration_syntax(text)):
        return math.nan
    digits = [int(c) for c in text if "0" <= c <= "9"]
    seconds, possible = duration_from_digits(syntax, digits, time_format)
    return float(seconds) if possible else math.nan
