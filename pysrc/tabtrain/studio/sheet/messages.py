"""Reading a spreadsheet, and what the page is told about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.numbers import parse_number
from tabtrain.protocol.messages import Request
from tabtrain.protocol.panels import Custom
from tabtrain.words import clipped

_LISTS, _ROWS = ("missing", "not_missing"), ("header_row", "last_row")


@dataclass(frozen=True)
class Reading:
    """The user's corrections, named as in ReadOptions. What is left empty is automatic."""

    sheet: str = ""
    encoding: str = ""
    separator: str = ""
    header: bool | None = None
    header_row: int | None = None
    last_row: int | None = None
    decimal: str = ""
    date_order: str = ""
    missing: list[str] = field(default_factory=list)
    not_missing: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_fields(cls, fields: Mapping[str, str]) -> "Reading":
        return cls(**{name: _parsed(name, text) for name, text in fields.items() if text})

    def field_text(self, name: str) -> str:
        value = getattr(self, name)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "; ".join(value) if name in _LISTS else str(value or "")

    def given(self) -> dict[str, Any]:
        automatic = vars(Reading())
        return {name: value for name, value in vars(self).items() if value != automatic[name]}

    @property
    def layout(self) -> tuple[object, ...]:
        """What decides which columns there are."""
        return self.sheet, self.encoding, self.separator, self.header, self.header_row


def _parsed(name: str, text: str) -> Any:
    if name in _LISTS:
        return [each.strip() for each in text.split(";") if each.strip()]
    if name in _ROWS:
        number = parse_number(text, whole=True)
        if number is None or not 1 <= number < 1e9:
            raise TabtrainError(f"A row is a whole number from 1, not “{clipped(text, 30)}”.")
        return int(number)
    return text == "yes" if name == "header" else text


def mostly_the_same(names: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two lists of columns look like versions of one table."""
    return 2 * len(set(names) & set(others)) > max(len(names), len(others))


@dataclass
class ReadSheet(Request[None]):
    """Without a reading, a new version of the present sheet keeps that one's corrections."""

    topic = "source"
    ticket: int
    reading: Reading | None = None


@dataclass
class CloseSheet(Request[None]):
    topic = "source"


@dataclass
class Question:
    """Something that the file leaves open, and the reading option that settles it."""

    text: str
    option: str
    answers: Sequence[Sequence[str]]  # (value, label) pairs


@dataclass
class SheetRow:
    number: int  # as a spreadsheet counts
    role: str  # header, data or skipped
    reason: str
    cells: Sequence[str]
    unreadable: Sequence[int]  # places among the cells


@dataclass
class SheetCard(Custom):
    """The panel named "sheet"."""

    ticket: int  # of the ReadSheet
    name: str
    reading: Reading
    shape: str
    names: Sequence[str]
    sheets: Sequence[str]
    found: dict[str, str]  # what each reading option came to, in words
    notes: Sequence[str]
    questions: Sequence[Question]
    rows: Sequence[SheetRow]  # the first and the last
