"""Writes shops.csv: daily sales of four imaginary shops in the United States, from a fixed seed."""

import math
import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import holidays

SEED = 0
LAST_SALE, LAST_ROW = date(2025, 12, 7), date(2026, 1, 4)  # between them, only promotions are known
# Each shop's first day, its usual sales, its growth in a year, and the size of its weekly swing.
SHOPS = {
    "High Street": (date(2022, 1, 1), 4200, 0.04, 1.0),
    "Riverside": (date(2022, 1, 1), 2600, 0.09, 1.3),
    "Station": (date(2022, 1, 1), 1800, -0.02, -0.8),
    "Old Mill": (date(2025, 3, 1), 1200, 0.10, 1.0),
}
WEEKDAYS = (-0.14, -0.12, -0.08, -0.03, 0.10, 0.26, 0.01)  # from Monday, as logarithms
# Factors for the day before a holiday, the day itself, and the day after.
HOLIDAYS = {
    "New Year's Day": (1.15, 0.45, 1.0),
    "Memorial Day": (1.0, 1.25, 1.0),
    "Independence Day": (1.2, 0.65, 1.0),
    "Labor Day": (1.0, 1.2, 1.0),
    "Thanksgiving Day": (1.25, 0.3, 1.8),
    "Christmas Day": (1.4, 0.1, 1.2),
}
PROMOTION_LIFT, PROMOTION_DAYS, PROMOTED_WEEKS = 1.25, range(3, 7), 0.2
NOISE = 0.05
TYPING_SLIP = "Riverside", date(2025, 10, 14)  # its sales have a digit too many


def _holiday_factor(day: date, calendar: holidays.HolidayBase) -> float:
    around = (calendar.get(day + timedelta(1 - at), "") for at in range(3))
    return math.prod(HOLIDAYS.get(name, (1, 1, 1))[at] for at, name in enumerate(around))


def _season(day: date) -> float:
    """A mild summer, and a rise towards the middle of December."""
    angle = 2 * math.pi * day.timetuple().tm_yday / 365.25
    return -0.08 * math.cos(angle - 0.5) + 0.3 * math.exp(12 * (math.cos(angle + 0.3) - 1))


def lines() -> Iterator[str]:
    draws, calendar = random.Random(SEED), holidays.country_holidays("US", observed=False)
    yield "date,shop,promotion,sales"
    for shop, (first, usual, growth, swing) in SHOPS.items():
        is_promoted_week = False
        for age in range((LAST_ROW - first).days + 1):
            day = first + timedelta(age)
            if day.weekday() == 0:
                is_promoted_week = draws.random() < PROMOTED_WEEKS
            is_promoted = is_promoted_week and day.weekday() in PROMOTION_DAYS
            pattern = growth * age / 365.25 + swing * WEEKDAYS[day.weekday()] + _season(day)
            sales = usual * math.exp(pattern + draws.gauss(0, NOISE))
            sales *= _holiday_factor(day, calendar) * (PROMOTION_LIFT if is_promoted else 1)
            sales *= 10 if (shop, day) == TYPING_SLIP else 1
            cell = round(sales) if day <= LAST_SALE else ""
            yield f"{day},{shop},{'yes' if is_promoted else 'no'},{cell}"


if __name__ == "__main__":
    Path(__file__).with_name("shops.csv").write_bytes("\n".join([*lines(), ""]).encode())
