"""Ticks on an axis of days since 1970, at whole hours, days, months or years."""

import math
from datetime import datetime, timedelta

_EPOCH = datetime(1970, 1, 1)
_FIRST_MONDAY = 4 * 24  # in hours
_HOUR_STEPS = (1, 3, 6, 12, 24, 48, 168, 336)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 500, 5000)))
_DAYS_A_MONTH = 30.44
_FIRST, _LAST = ((each - _EPOCH).days for each in (datetime.min, datetime.max))


def _hour_ticks(low: float, high: float, step: int) -> list[tuple[float, str]]:
    first = math.ceil((low * 24 - _FIRST_MONDAY) / step) * step + _FIRST_MONDAY
    moments = {at: _EPOCH + timedelta(hours=at) for at in range(first, int(high * 24) + 1, step)}
    return [
        (at / 24, f"{each:%H:%M}" if each.hour else f"{each.day} {each:%b}")
        for at, each in moments.items()
    ]


def _month_ticks(low: float, high: float, step: int) -> list[tuple[float, str]]:
    start, end = (_EPOCH + timedelta(days) for days in (low, high))
    months = range(12 * start.year + start.month, 12 * end.year + end.month)
    firsts = [datetime(at // 12, at % 12 + 1, 1) for at in months if at % step == 0]
    return [
        ((each - _EPOCH).days, str(each.year) if each.month == 1 else f"{each:%b}")
        for each in firsts
    ]


def date_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    low, high = (min(max(days, _FIRST), _LAST) for days in (low, high))
    least = (high - low) / most
    for step in _HOUR_STEPS:
        if step >= least * 24:
            return _hour_ticks(low, high, step)
    return _month_ticks(low, high, next(s for s in _MONTH_STEPS if s * _DAYS_A_MONTH >= least))
