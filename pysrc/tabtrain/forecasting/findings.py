"""What a series' history showed: the parts of its forecast, each with a 90% interval."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tabtrain.core.arrays import Array

Holidays = dict[str, Array]
"""Each holiday's name, and its dates as whole days since 1970."""

Kind = Literal["holiday", "date", "column"]


class Curve(NamedTuple):
    start: int
    """The position of its first period."""
    values: Array
    low: Array
    high: Array


class Effect(NamedTuple):
    name: str
    """A holiday's name, a date such as "25 December", or a known column's label."""
    kind: Kind
    size: float
    """On the period that holds the holiday or date, or for one unit of the column."""
    low: float
    high: float


class Outlier(NamedTuple):
    position: int
    value: float
    expected: float
    recurs: bool
    """Whether the history has others like it. It is then no freak, and the score counts it."""


@dataclass(frozen=True, eq=False)
class Findings:
    relative: bool
    """Whether seasons and effects are shares, so that -0.8 is 80% less, and not amounts."""
    trend: Curve
    """In the target's units, over the periods that were looked at and the horizon."""
    seasons: dict[str, Curve]
    """Those that stand out, by what they repeat with. Each is the cycle after the history."""
    month: Curve | None
    """Days 1 to 30 of a month and then its last day, if they differ. `start` is 1."""
    effects: list[Effect]
    """Largest first. An interval that holds zero shows that the history does not bear one out."""
    outliers: list[Outlier]
    """Values that were left out, in order of time."""
