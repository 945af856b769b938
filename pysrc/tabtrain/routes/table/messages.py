"""A run on the user's own table, and the panels that describe the table and the model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tabtrain.protocol.messages import Request, Setup
from tabtrain.protocol.panels import Custom
from tabtrain.studio.messages import Page
from tabtrain.studio.sheet.messages import Decisions, Reading

COLUMNS_A_PAGE = 16
CURVES_A_PAGE = 4
MODELS = {"auto": "Automatic", "trees": "Trees", "linear": "Linear", "network": "Hand-set network"}
TITLES = {
    "scatter": "Predicted against actual, on the test rows",
    "residuals": "How far off each prediction is",
    "confusion": "What each class was taken for, on the test rows",
    "baselines": "Beside simpler guesses, on the test rows",
    "importance": "Which columns matter; the lines show how sure that is",
    "words": "The words that point to each answer",
    "coefficients": "Coefficients",
    "policies": "Beside other ways to flag rows",
    "gains": "How many cases the likeliest rows hold",
    "tradeoff": "Finding more cases brings more false alarms",
    "calibration": "Do the probabilities come true?",
    "top": "The top of the list, among the test rows",
    "loss": "Loss while the network learns",
    "curves": "How the prediction moves with each column",
}


@dataclass(frozen=True)
class Choices:
    """The choices that name columns. They are private, so they never go in the address."""

    target: str = ""
    task: str = ""
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    split_by: str = ""
    split_as: str = ""
    positive: str = ""

    def within(self, names: Sequence[str], suggested: str) -> "Choices":
        """The choices that make sense for a table with these columns."""
        known = set(names)
        target = self.target if self.target in known else suggested
        split_by = self.split_by if self.split_by in known else ""
        task, positive = (self.task, self.positive) if target == self.target else ("", "")
        drop, keep = (tuple(n for n in each if n in known) for each in (self.drop, self.keep))
        return Choices(target, task, drop, keep, split_by, self.split_as, positive)

    @property
    def lacks_split_column(self) -> bool:
        return self.split_as in ("time", "group") and not self.split_by

    def changed(self, name: str, value: str) -> "Choices":
        """With one choice made, and any that would contradict it undone."""
        changes: dict[str, Any] = {name: value}
        if name == "target":
            changes |= {"task": "", "positive": ""}
        elif name == "split_as" and value == "random":
            changes["split_by"] = ""
        elif name == "split_by" and self.split_as == "random":
            changes["split_as"] = ""
        return replace(self, **changes)

    def options(self) -> dict[str, Any]:
        """As arguments of a Recipe. The target's own tick waits until it is an input again."""
        drop, keep = ([n for n in each if n != self.target] for each in (self.drop, self.keep))
        given = vars(self) | {"drop": drop, "keep": keep}
        return {name: value for name, value in given.items() if value}

    def using(self, name: str, wanted: bool) -> "Choices":
        """With a column put in or left out. Undoing a choice returns it to the default."""
        drop, keep = (tuple(n for n in each if n != name) for each in (self.drop, self.keep))
        if name in (self.drop if wanted else self.keep):
            return replace(self, drop=drop, keep=keep)
        if wanted:
            return replace(self, drop=drop, keep=(*keep, name))
        return replace(self, drop=(*drop, name), keep=keep)


@dataclass
class TableSetup(Setup):
    options: dict[str, Any]  # fields of tabtrain.Recipe
    network: dict[str, Any] | None  # the arguments of tabtrain.Network
    choices: Choices = field(default_factory=Choices)


@dataclass
class ColumnCard:
    name: str
    label: str  # the name, cut to what tells it from the others
    kind: str
    values: str
    gaps: str
    counts: Sequence[int]  # of its histogram
    histogram: str  # in words
    use: str = "input"
    reason: str = ""


@dataclass
class ColumnPage(Page):
    cards: Sequence[ColumnCard]
    suggested: str  # as the target
    used: str  # how many are inputs, in words


@dataclass
class ModelFacts(Custom):
    score: str  # in two or three words
    leaks: Sequence[str] = ()
    outdated: bool = False
    can_check_more_rows: bool = False


@dataclass
class ThresholdPanel(Custom):
    value: float
    case: str  # what it flags, such as "Purchase is Yes"
    budget: float | None = None
    costs: Sequence[float] | None = None


@dataclass
class TwoClasses(Custom):
    labels: Sequence[str]
    chosen: str  # as the positive one, if the user has


@dataclass
class RankedLine:
    rank: int
    cells: Sequence[str]


@dataclass
class RankedPage(Page):
    serial: int  # another for each file
    title: str
    file: str
    orders: dict[str, str]  # what it can be ranked by, with the words for each
    by: str
    headings: Sequence[str]  # of each line's cells
    lines: Sequence[RankedLine]
    chosen: int  # the rank whose reasons are shown
    length: int  # of the list to download, until the user says


@dataclass
class RunLine:
    number: int
    description: str
    cells: Sequence[str]
    is_current: bool


@dataclass
class RunTable(Custom):
    sentence: str
    headings: Sequence[str]  # of each line's cells
    lines: Sequence[RunLine]  # the newest first


@dataclass
class ShowColumns(Request[None]):
    topic = "columns"
    find: str = ""
    show: str = ""
    page: int = 0


@dataclass
class ShowCurves(Request[None]):
    topic = "curves"
    start: int


@dataclass
class PredictRow(Request[None]):
    topic = "predict"
    gives_way = True
    entries: dict[str, str]  # by field, as typed


@dataclass
class Offered:
    """The engine has offered a file on the request's topic."""

    suffix: str
    summary: str
    decisions: Decisions


@dataclass
class PredictFile(Request[Offered | Decisions]):
    """A file that leaves questions open gets only those."""

    topic = "batch"
    gives_way = True
    reading: Reading


@dataclass
class ShowRanked(Request[None]):
    topic = "ranking"
    gives_way = True
    by: str = ""
    find: str = ""
    page: int = 0
    rank: int = 0  # to give the reasons for; by default the page's first


@dataclass
class SaveRanked(Request[Offered]):
    topic = "ranked"
    gives_way = True
    length: int


@dataclass
class FillBlanks(Request[Offered]):
    topic = "fill"
    gives_way = True
    named: Sequence[str] = ()  # what else to fill, such as N/A


@dataclass
class EvaluateFile(Request[Decisions]):
    topic = "evaluate"
    gives_way = True
    reading: Reading


@dataclass
class TryThreshold(Request[None]):
    """While the slider moves. The model does not change."""

    topic = "trying"
    threshold: float


@dataclass
class SetThreshold(Request[None]):
    """By one of its fields, which are those of a Recipe."""

    topic = "decide"
    threshold: float | None = None
    budget: float | None = None  # a share of the rows, or from 1 up their count
    costs: Sequence[float] | None = None  # of a miss, and of a false alarm

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass
class CheckEveryRow(Request[None]):
    topic = "surprises"
    gives_way = True


@dataclass
class BringBack(Request[None]):
    topic = "runs"
    number: int
