"""Cells as dates, in days since 1970. A time with an offset keeps its local date and hour."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabtrain.tables.parsing.durations import digit_fields, field_value
from tabtrain.tables.parsing.formats import EDITION, ColumnFormat, DateOrder
from tabtrain.tables.parsing.normalising import trim_cell

LONGEST_DATE = 64  # characters; it bounds the time that the patterns take
SPREADSHEET_1970 = 25_569  # 1970-01-01 as a spreadsheet's serial number
_PLAIN = ColumnFormat("date", edition=EDITION)
# English, German, French, Spanish, Italian, Portuguese and Dutch. Three letters or more will do.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(4 if name.startswith("jui") else 3, len(name) + 1)  # juin or juillet
}
_TIME_OF_DAY = r"""(?:(?:t|_|,?\ +(?:at\ )?)(?P<hour>\d\d?)
    (?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?
      |(?=\ ?[ap]\.?m))
    \ ?(?:(?P<half>[ap])\.?m\.?)?ZONE)?"""
_ZONE_NAME = r"\ ?(?:z|utc|gmt|[ecmp][sd]t|ces?t|bst)?"
_ZONES = {
    1: rf"{_ZONE_NAME}(?:(?P<zone>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?",
    2: rf"""{_ZONE_NAME}(?:\ ?(?P<zone>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?
        (?:\ \([a-z ]+\)|\ utc)?""",
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\ +)?"
_NAME, _GAP, _TH = r"(?P<name>[^\W\d_]{3,})\.?", r"(?:\ de\ |\ of\ |[-/., ]\ *)", "(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CALENDARS = (
    r"(?P<year>\d{4})(?P<gap>[-/.])\ ?(?P<month>\d\d?)(?P=gap)\ ?(?P<day>\d\d?)\.?",
    rf"(?P<first>\d\d?)(?P<gap>[-/.])\ ?(?P<middle>\d\d?)(?P=gap)\ ?{_YEAR}",
    rf"(?P<day>\d\d?){_TH}{_GAP}?{_NAME}{_GAP}?{_YEAR}",
    rf"{_NAME}{_GAP}(?P<day>\d\d?){_TH}{_GAP}{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}{_NAME}(?:{_GAP}(?P<day>\d\d?))?",
    rf"{_NAME}{_GAP}(?P<year>\d{{4}})",
    rf"{_NAME}-(?P<year>\d\d)",  # Excel's mmm-yy
    r"(?P<year>\d{4})[-/](?P<month>\d\d)",
    r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
    r"(?P<year>\d{4})[年년]\ ?(?P<month>\d\d?)[月월]\ ?(?P<day>\d\d?)[日일]",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
)
_SINCE_EDITION_2 = (
    r"(?P<year>\d{4})[-/ ]?q(?P<quarter>\d)",
    rf"q(?P<quarter>\d)[-/ ']*{_YEAR}",
    rf"(?P<quarter>\d)q[-/ ']*{_YEAR}",
    r"(?P<year>\d{4})-?m(?P<month>\d\d)",
    r"""(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)[-t_ ](?P<hour>\d\d)(?P<minute>\d\d)
        (?:(?P<second>\d\d)(?:\.(?P<fraction>\d{1,9}))?)?ZONE""",
)
_SINCE_EDITION_3 = (
    r"(?P<year>\d{4})[-/ ]?w(?P<week>\d\d?)(?:-?(?P<weekday>[0-9]))?",
    r"w(?P<week>\d\d?)[-/ ](?P<year>\d{4})",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d):(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?",
)
_COMPACT = {"year": 4, "month": 2, "day": 2, "hour": 2, "minute": 2, "second": 2, "fraction": 2}


class DateSyntax(NamedTuple):
    """Where a date's fields are among the cell's digits. It fits any cell of the same shape."""

    fields: dict[str, range]
    month: int
    """The month that the cell names, or 0."""
    half: str | None
    zone_sign: int
    """Of the offset by which the time is moved to UTC, or 0 if it stays local."""

    @property
    def needs_order(self) -> bool:
        return "first" in self.fields

    @property
    def period(self) -> str:
        """What the cell names: a day, week, month or quarter."""
        if self.fields.keys() & {"first", "day", "weekday"}:
            return "day"
        return next((each for each in ("week", "quarter") if each in self.fields), "month")


@cache
def date_patterns(edition: int) -> list[re.Pattern[str]]:
    patterns = [_WEEKDAY + calendar + _TIME_OF_DAY for calendar in _CALENDARS]
    patterns += _SINCE_EDITION_2 if edition > 1 else ()
    patterns += _SINCE_EDITION_3 if edition > 2 else ()
    zone = _ZONES[min(edition, 2)]
    return [re.compile(each.replace("ZONE", zone), re.VERBOSE) for each in patterns]


def date_syntax(text: str, edition: int = EDITION) -> DateSyntax | None:
    text = " ".join(trim_cell(text).lower().split())
    digits = sum(map(text.count, "0123456789"))
    if digits < 2 or len(text) > LONGEST_DATE or digits != sum(map(str.isdigit, text)):
        return None
    for pattern in date_patterns(edition):
        if match := pattern.fullmatch(text):
            parts = {part: spelled for part, spelled in match.groupdict().items() if spelled}
            month = MONTHS.get(parts.get("name", ""), 0)
            if "name" in parts and not month:
                continue
            zone_sign = 0 if edition > 2 else -1 if parts.get("zone") == "-" else 1
            return DateSyntax(digit_fields(parts), month, parts.get("half"), zone_sign)
    return None


def _day_count(year: Any, month: Any, day: Any) -> Any:
    # Howard Hinnant's days_from_civil. Counting years from March puts the leap day last.
    year, month = year - (month <= 2), (month + 9) % 12
    leap_days = year // 4 - year // 100 + year // 400
    return year * 365 + leap_days + (153 * month + 2) // 5 + day - 719_469


def date_from_digits(
    syntax: DateSyntax, digits: Sequence[Any], order: DateOrder, first_year: int
) -> tuple[Any, Any]:
    """Days since 1970, and whether that date exists. A digit is an int or an array of them."""
    fields = dict(syntax.fields)
    if syntax.needs_order:
        places = fields.pop("first"), fields.pop("middle"), fields.pop("year")
        names = {"d": "day", "m": "month", "y": "year"}
        fields |= {names[letter]: place for letter, place in zip(order, places, strict=True)}

    def field(name: str, default: int = 0) -> Any:
        return field_value(digits, fields[name]) if name in fields else default

    year, month, day = field("year"), field("month", syntax.month or 1), field("day", 1)
    hour, minute, second = field("hour"), field("minute"), field("second")
    if len(fields["year"]) <= 2:
        year = first_year + (year - first_year) % 100
    if "quarter" in fields:
        month = 3 * field("quarter") - 2
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    month_length = 30 + (month + month // 8) % 2 - (month == 2) * (2 - leap)
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= month_length) & (year >= 1000)
    exists = exists & (minute < 60) & (second <= 60) & (hour <= (12 if syntax.half else 24))
    if syntax.half:
        hour = hour % 12 + (12 if syntax.half == "p" else 0)
    days = _day_count(year, month, day)
    if "week" in fields:  # an ISO week belongs to the year of its Thursday, as 1970-01-01 was
        thursday, weekday = days + -days % 7 + 7 * (field("week") - 1), field("weekday", 1)
        exists = exists & (days <= thursday) & (thursday <= _day_count(year, 12, 31))
        days, exists = thursday + weekday - 4, exists & (weekday >= 1) & (weekday <= 7)
    minute = minute - syntax.zone_sign * (field("zone_hour") * 60 + field("zone_minute"))
    fraction = field("fraction") / 10 ** len(fields.get("fraction", ()))
    days = days + (hour * 3600 + minute * 60 + second + fraction) / 86_400
    return days, exists & (days < 2_932_896.999_999)  # the end of the year 9999


def parse_date(text: str, order: DateOrder, form: ColumnFormat = _PLAIN) -> float:
    """Days since 1970, or NaN if the text is no date."""
    if not (syntax := date_syntax(text, form.edition)):
        return math.nan
    digits = [int(c) for c in text if "0" <= c <= "9"]
    days, exists = date_from_digits(syntax, digits, order, form.first_year)
    return float(days) if exists else math.nan


def dates_from_numbers(
    numbers: NDArray[np.float64], form: ColumnFormat, day_1970: int = SPREADSHEET_1970
) -> NDArray[np.float64]:
    """The same for a spreadsheet's day count, 20200131, 20200131235959, or a Unix time."""
    days = np.where((numbers >= 10_000) & (numbers < 100_000), numbers - day_1970, np.nan)
    for unit in (1, 1e3, 1e6, 1e9) if form.edition > 1 else ():
        recent = (numbers >= 0.6e9 * unit) & (numbers < 2.2e9 * unit)  # 1989 to 2039
        days[recent] = numbers[recent] / unit / 86_400
    for length in (8, 12, 14, 16) if form.edition > 1 else (8,):
        year = numbers // 10.0 ** (length - 4)
        rows = np.flatnonzero((year >= (1000 if length == 8 else 1900)) & (year < 10_000))
        if len(rows):
            whole = numbers[rows].astype(np.int64)
            digits = [whole // 10**place % 10 for place in reversed(range(length))]
            parts = digit_fields({name: "0" * size for name, size in _COMPACT.items()})
            fields = {name: places for name, places in parts.items() if places.stop <= length}
            found, exists = date_from_digits(DateSyntax(fields, 0, None, 1), digits, "ymd", 0)
            days[rows] = np.where(exists & (whole == numbers[rows]), found, days[rows])
    return days
