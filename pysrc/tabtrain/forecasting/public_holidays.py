"""The public holidays of a country or region, by name, from the `holidays` package."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.errors import Option, TabtrainError
from tabtrain.forecasting.findings import Holidays
from tabtrain.words import quoted

if TYPE_CHECKING:
    from holidays import HolidayBase

_LANGUAGE = "en_US"  # the only translations that the site ships
_EPOCH = date(1970, 1, 1)
# A day off in place of a holiday goes by that holiday's name.
_REMARK = re.compile(r"^Monday following | \((observed|estimated|substituted)[^)]*\)")


def _country(code: str) -> "HolidayBase":
    from holidays import country_holidays, registry  # the browser downloads them here

    country = code.partition("-")[0].strip().upper()
    if country not in registry.EntityLoader.get_country_codes():
        raise TabtrainError(
            f"There are no holidays for {quoted(code)}. Give a country's two letters, such as US, "
            "or add a region, as in DE-BY",
            Option("holidays"),
            ".",
        )
    return country_holidays(country)


def regions_of(code: str) -> dict[str, str]:
    """The names of the regions of this code's country, by their own codes."""
    country = _country(code)
    aliases = country.get_subdivision_aliases()
    return {
        f"{country.country}-{each}": next((e for e in aliases[each] if not e.isupper()), each)
        for each in country.subdivisions
    }


def _region(code: str) -> str | None:
    if not (wanted := code.partition("-")[2].strip().casefold()):
        return None
    regions = {each.partition("-")[2]: name for each, name in regions_of(code).items()}
    for region, name in regions.items():
        if wanted in (region.casefold(), name.casefold()):
            return region
    remedy = f"Choose from {', '.join(regions)}, or leave" if regions else "Leave"
    raise TabtrainError(
        f"{quoted(code)} names no region with holidays of its own. {remedy} the region out",
        Option("holidays"),
        ".",
    )


def public_holidays(code: str, years: Iterable[int]) -> Holidays:
    """The code is ISO 3166's, such as US or DE-BY."""
    from holidays import country_holidays

    country = _country(code)
    known = [year for year in years if country.start_year <= year <= country.end_year]
    calendar = country_holidays(country.country, _region(code), known, language=_LANGUAGE)
    days = defaultdict[str, set[int]](set)
    for day in sorted(calendar):
        for name in calendar.get_list(day):
            days[_REMARK.sub("", name)].add((day - _EPOCH).days)
    return {name: np.array(sorted(each)) for name, each in days.items()}
