"""Pictures on their way to the engine, and what it makes of them.

A picture travels as the RGBA bytes of what the network sees. The engine keeps only its features.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tabtrain.protocol.messages import Request, Setup
from tabtrain.protocol.panels import Custom
from tabtrain.resources import BACKBONE_PACK

PROJECT_FILE = "pictures.zip"
SHOWN_CLASSES = 5


@dataclass
class Labelling:
    classes: list[str] = field(default_factory=list)
    pictures: list[int] = field(default_factory=list)  # by number
    labels: list[int] = field(default_factory=list)
    recordings: list[int] = field(default_factory=list)  # -1 for a picture outside any


@dataclass
class PicturesSetup(Setup):
    labelling: Labelling = field(default_factory=Labelling)
    has_backbone: bool = False  # the page has downloaded it

    def assets(self) -> list[str]:
        return [BACKBONE_PACK] if self.has_backbone else []


@dataclass
class Guess:
    names: Sequence[str]  # the likeliest first
    chances: Sequence[float]
    evidence: bytes  # for the likeliest, from 0 to 255, in a square of places

    remark: str


@dataclass
class Look(Request[Guess]):
    topic = "stage"
    pixels: bytes


@dataclass
class Remember(Request[None]):
    topic = "examples"
    gives_way = True
    pictures: Sequence[tuple[int, bytes]]  # each one's number and pixels


@dataclass
class Forget(Request[None]):
    topic = "forgetting"
    numbers: Sequence[int]


@dataclass
class Placed:
    path: str
    label: str
    recording: str
    note: str


@dataclass
class Arrange(Request[Sequence[Placed]]):
    """Files by their paths, less the clutter. Without paths, those of the topic's zip file."""

    topic: str
    paths: Sequence[str] | None


@dataclass
class Unzip(Request[dict[str, bytes | str]]):
    """The first few of the paths, each with its content or why it has none."""

    topic: str
    paths: Sequence[str]


@dataclass
class SortPictures(Request[None]):
    topic = "sorting"
    gives_way = True
    pictures: Sequence[tuple[int, str, bytes]]  # each one's place from 0, path and pixels


@dataclass
class OfferSorting(Request[str]):
    """As a CSV file for the page to fetch. The answer counts the classes."""

    topic = "sort"


@dataclass
class Doubt:
    picture: int
    remark: str
    looks_mislabelled: bool


@dataclass
class Review(Custom):
    doubts: Sequence[Doubt]
