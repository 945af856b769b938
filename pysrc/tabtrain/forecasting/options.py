"""Everything that a user can choose about a forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tabtrain.core.arrays import require_count
from tabtrain.errors import TabtrainError, require_choice
from tabtrain.forecasting.frequency import EVERY, Every

Combine = Literal["sum", "mean"]
KEEPS = ("first", "strays", "repeats", "closed", "outliers")
LONGEST_HORIZON = 1_000


@dataclass(frozen=True)
class ForecastOptions:
    """Each field left at None is worked out from the table."""

    target: str | None = None
    time: str | None = None
    by: Sequence[str] | None = None
    """The columns that tell series apart. Empty makes one series of all rows."""
    horizon: int | None = None
    every: Every | None = None
    combine: Combine | None = None
    """How the rows of one period become one value."""
    keep_last: bool = False
    """Use the last period even if it looks unfinished."""
    keep: Sequence[str] = ()
    """What else not to leave out: a "first" period that is partial, "strays" that are dated far
    from all other rows, exact "repeats" of rows, series that have "closed", and "outliers"."""
    first_year: int | None = None
    """The calendar year of the earliest row, where years are fiscal or missing."""
    first_month: int | None = None
    """The month in which a fiscal year begins. 1 takes calendar years."""
    holidays: str | None = None
    """A country, such as "US", or a region, such as "DE-BY"."""
    future: Sequence[Mapping[str, object]] = ()
    """Rows that give known columns their values in the coming periods."""

    def __post_init__(self) -> None:
        require_choice("period", self.every, (*EVERY, None))
        require_choice("way to combine rows", self.combine, ("sum", "mean", None))
        horizon = 1 if self.horizon is None else require_count(self.horizon, "the horizon")
        if horizon > LONGEST_HORIZON:
            raise TabtrainError(
                f"The horizon is {self.horizon:,} periods, and the limit is {LONGEST_HORIZON:,}. "
                "Choose a shorter one, or longer periods."
            )
        require_choice("first month", self.first_month, (*range(1, 13), None))
        if self.first_year not in (None, *range(1000, 3000)):
            raise TabtrainError("The first year must be from 1000 to 2999.")
        for name in ("by", "keep"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, (given,) if given else ())
        if not isinstance(self.holidays, str | None):
            raise TabtrainError("Name the holidays by a code, such as 'US' or 'DE-BY'.")
        rows = self.future
        if not isinstance(rows, Sequence) or not all(isinstance(row, Mapping) for row in rows):
            raise TabtrainError(
                "The future must be a list of rows, such as [{'date': '2030-01-31', 'promo': 1}]."
            )
        for each in self.keep:
            require_choice("thing to keep", each, KEEPS)
