"""How a column is read. Exports carry this module, so it needs none of the reader."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from tabtrain.errors import TabtrainError, require_choice

Kind = Literal["number", "category", "date", "text"]
DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]

EDITION = 3  # raised whenever a spelling is added, so that older models read as they did
KINDS: tuple[Kind, ...] = get_args(Kind)
DECIMAL_MARKS: tuple[DecimalMark, ...] = get_args(DecimalMark)
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)


def magnitude(value: float) -> int:
    """0 up to 9.9, 1 up to 99, and so on."""
    return int(math.log10(max(abs(value), 1)))


@dataclass(frozen=True)
class ColumnFormat:
    """All that is needed to read one more cell as the column's other cells were read."""

    kind: Kind
    decimal: DecimalMark | None = None
    """None if the file gave no sign of either mark."""
    date_order: DateOrder | None = None
    """None if no date depended on it."""
    missing: tuple[str, ...] = ()
    """Values that the user declared missing."""
    kept: tuple[str, ...] = ()
    """Keys or spellings that usually mean missing but are values here, such as "Na" for sodium."""
    yes_no: bool = False
    """Whether yes, Y, TRUE and 1 are one category, and likewise their opposites."""
    unit: str = ""
    """What follows each number, such as "kg"."""
    # The defaults from here on are how version 1 of the model file reads a cell.
    edition: int = 1
    """Of the spellings that every column accepts. The second added 1.2k, quarters and more. The
    third added weeks and bounds such as <0.5, and no longer moves a time with an offset to UTC."""
    currency: str = ""
    """The only one that a number may carry, if the file had one."""
    percent: bool = False
    """Whether a number without a percent sign is a percentage too."""
    millions: bool = False
    """Whether M and B after a number are millions and billions."""
    footnotes: bool = False
    """Whether a letter or star after a number is ignored."""
    clock: str = ""
    """For durations and times of day, which count in seconds: their spelling, such as "h:mm"."""
    first_year: int = 1969
    """The earliest that a year of two digits can be."""
    cased: tuple[str, ...] = ()
    """Keys whose spellings differ in meaning by their case, such as "aa" for AA, Aa and aa."""
    padded: bool = False
    """Whether a code is the same without its leading zeros."""
    magnitudes: tuple[int, ...] = ()
    """Of the smallest and the largest number, which may tell what a later 1.550 means."""

    def fits(self, value: float) -> bool:
        """Whether a number is within a power of ten of those that the column had."""
        ends = self.magnitudes
        return bool(ends) and ends[0] - 1 <= magnitude(value) <= ends[-1] + 1

    def __post_init__(self) -> None:
        require_choice("kind", self.kind, KINDS)
        require_choice("decimal mark", self.decimal, (*DECIMAL_MARKS, None))
        require_choice("date order", self.date_order, (*DATE_ORDERS, None))
        require_choice("yes/no setting", self.yes_no, (False, True))
        require_choice("edition", self.edition, (1, 2, EDITION))
        if not 1000 <= self.first_year <= 3000 or len(self.clock) > 20:
            raise TabtrainError("A column's century or spelling of times is impossible.")
        for words in (self.missing, self.kept, self.cased, (self.unit, self.currency)):
            if not isinstance(words, tuple) or not all(isinstance(word, str) for word in words):
                raise TabtrainError("A column's unit and missing values must be texts.")
