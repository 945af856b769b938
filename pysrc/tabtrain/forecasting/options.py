"""Everything that a user can choose about a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tabtrain.core.arrays import require_count
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.spacing import EVERY, Every
from tabtrain.tables.reading.formats import require_choice

Combine = Literal["sum", "mean"]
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

    def __post_init__(self) -> None:
        require_choice("period", self.every, (*EVERY, None))
        require_choice("way to combine rows", self.combine, ("sum", "mean", None))
        if (
            self.horizon is not None
            and require_count(self.horizon, "the horizon") > LONGEST_HORIZON
        ):
            raise TabtrainError(
                f"The horizon is {self.horizon:,} periods, and the limit is {LONGEST_HORIZON:,}. "
                "Choose a shorter one, or longer periods."
            )
        if isinstance(self.by, str):
            object.__setattr__(self, "by", (self.by,) if self.by else ())
