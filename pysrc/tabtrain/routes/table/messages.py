"""A run on the user's own table, and the panels that describe the table and the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tabtrain.protocol.panels import Custom
from tabtrain.protocol.recipe import Recipe

COLUMNS_A_PAGE = 16
CURVES_A_PAGE = 6
MODEL_SUFFIX = ".tabtrain"


def reading_options(fields: Mapping[str, str]) -> dict[str, Any]:
    """The arguments of ReadOptions that the page's fields spell. An empty field is automatic."""
    options: dict[str, Any] = {name: text for name, text in fields.items() if text}
    if "header" in options:
        options["header"] = options["header"] == "yes"
    if missing := [each.strip() for each in options.pop("missing", "").split(";") if each.strip()]:
        options["missing"] = missing
    return options


@dataclass(frozen=True)
class Choices:
    """The choices that name columns. They are private, so they never go in the address."""

    target: str = ""
    task: str = ""
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    split_by: str = ""
    split_as: str = ""

    def within(self, names: Sequence[str], suggested: str) -> "Choices":
        """The choices that make sense for a table with these columns."""
        known = set(names)
        target = self.target if self.target in known else suggested
        split_by = self.split_by if self.split_by in known else ""
        known.discard(target)
        return Choices(
            target,
            self.task if target == self.target else "",
            tuple(name for name in self.drop if name in known),
            tuple(name for name in self.keep if name in known),
            split_by,
            self.split_as if split_by else "",
        )

    def using(self, name: str, wanted: bool) -> "Choices":
        """With a column put in or left out. Undoing a choice returns it to the default."""
        drop, keep = (tuple(n for n in each if n != name) for each in (self.drop, self.keep))
        if name in (self.drop if wanted else self.keep):
            return replace(self, drop=drop, keep=keep)
        return replace(self, drop=drop + (name,) * (not wanted), keep=keep + (name,) * wanted)


@dataclass
class TableRecipe(Recipe):
    options: dict[str, Any]  # fields of tabtrain.Recipe
    network: dict[str, Any] | None  # the arguments of tabtrain.Network
    choices: Choices = field(default_factory=Choices)


@dataclass
class Question:
    """Something that the file leaves open, and the reading option that settles it."""

    text: str
    option: str
    answers: Sequence[Sequence[str]]  # (value, label) pairs


@dataclass
class TableCard(Custom):
    ticket: str  # of the upload that it was read from
    name: str
    shape: str
    names: Sequence[str]
    suggested: str  # as the target
    sheets: Sequence[str]
    found: dict[str, str]  # what each reading option came to, in words
    notes: Sequence[str]
    questions: Sequence[Question]


@dataclass
class ColumnCard:
    name: str
    kind: str
    values: str
    gaps: str
    counts: Sequence[int]  # of its histogram
    histogram: str  # in words
    use: str = "input"
    reason: str = ""


@dataclass
class ColumnPage(Custom):
    cards: Sequence[ColumnCard]
    page: int
    pages: int
    caption: str


@dataclass
class ModelCard(Custom):
    target: str
    kind: str
    headline: str
    data: bytes  # its file, which the page keeps in case the engine stops
    fits_tfjs: bool
    from_file: bool = True
    leaks: Sequence[str] = ()
