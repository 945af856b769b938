"""Reading a spreadsheet, and what the page is told about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.numbers import parse_number
from tabtrain.protocol.messages import Request
from tabtrain.protocol.panels import Custom
from tabtrain.words import clipped

_ROW_LISTS = ("skip_rows", "keep_rows")
_LISTS = ("missing", "not_missing", *_ROW_LISTS)
_DECIDE_COLUMNS = {"sheet", "encoding", "separator", "header", "header_row", "stack"}
# A value that joins one of these lists leaves the other.
_OPPOSITES = {"missing": "not_missing", "skip_rows": "keep_rows"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


@dataclass(frozen=True)
class Reading:
    """The user's corrections, named as in ReadOptions. What is left empty is automatic."""

    sheet: str = ""
    encoding: str = ""
    separator: str = ""
    header: bool | None = None
    header_row: int | None = None
    last_row: int | None = None
    skip_rows: list[str] = field(default_factory=list)
    keep_rows: list[str] = field(default_factory=list)
    stack: bool | None = None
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

    def changed(self, options: Mapping[str, Any]) -> "Reading":
        """With those of a `Change`'s options that are about reading."""
        changes: dict[str, Any] = {}
        for name, value in options.items():
            if name in _LISTS:
                items = str(value).split(",") if name in _ROW_LISTS else [str(value)]
                opposite = getattr(self, _OPPOSITES[name])
                changes[_OPPOSITES[name]] = [each for each in opposite if each not in items]
                changes[name] = [*dict.fromkeys([*getattr(self, name), *items])]
            elif name == "kinds":
                column, _, kind = value.rpartition("=")
                changes[name] = self.kinds | {column: kind}
            elif name in ("header", "header_row"):
                changes |= {"header": None, "header_row": None, name: value}
            elif name in vars(self):
                changes[name] = value
        return replace(self, **changes)

    def without_rows(self) -> "Reading":
        """For another file or sheet, in which the same numbers mean other rows."""
        return replace(self, last_row=None, skip_rows=[], keep_rows=[])

    def given(self) -> dict[str, Any]:
        automatic = vars(Reading())
        return {name: value for name, value in vars(self).items() if value != automatic[name]}

    def replacing(self, before: "Reading") -> "Reading":
        """Less the kinds and rows that were chosen for other columns, or for another sheet."""
        changed = {name for name, value in vars(before).items() if value != vars(self)[name]}
        reading = replace(self, kinds={}) if changed & _DECIDE_COLUMNS else self
        return reading.without_rows() if changed & {"sheet", "stack"} else reading


def _parsed(name: str, text: str) -> Any:
    if name in _LISTS:
        return [each.strip() for each in text.split(";") if each.strip()]
    if name in ("header_row", "last_row"):
        number = parse_number(text, whole=True)
        if number is None or not 1 <= number < 1e9:
            raise TabtrainError(f"A row is a whole number from 1, not “{clipped(text, 30)}”.")
        return int(number)
    return text == "yes" if name in ("header", "stack") else text


def mostly_the_same(names: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two lists of columns look like versions of one table."""
    return 2 * len(set(names) & set(others)) > max(len(names), len(others))


@dataclass
class ReadSheet(Request[None]):
    """Without a reading, a new version of the present sheet keeps that one's corrections."""

    topic = "source"
    ticket: int  # a serial number, by which the page knows the card that results
    reading: Reading | None = None


@dataclass
class CloseSheet(Request[None]):
    topic = "source"


@dataclass
class MakeScript(Request[str]):
    """Code for the console, which will have files of these names."""

    topic = "exports"
    table_file: str
    model_file: str = ""


@dataclass
class Change:
    """A button, and the options that it sets."""

    label: str
    options: dict[str, Any]


@dataclass
class Decision:
    """An assumption or a question."""

    text: str
    changes: Sequence[Change]


@dataclass
class Decisions(Custom):
    assumptions: Sequence[Decision] = ()
    questions: Sequence[Decision] = ()


@dataclass
class SheetRow:
    number: int  # as a spreadsheet counts
    role: str  # header, data or skipped
    reason: str
    cells: Sequence[str]
    unreadable: Sequence[int]  # places among the cells
    follows_on: bool  # whether only empty rows lie between it and the one shown before it


@dataclass
class ShowRows(Request[Sequence[SheetRow]]):
    topic = "rows"
    around: int  # a row's number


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
    decisions: Decisions
    rows: Sequence[SheetRow]  # the first, the last, and some that are skipped

    @property
    def questions(self) -> Sequence[Decision]:
        return self.decisions.questions
