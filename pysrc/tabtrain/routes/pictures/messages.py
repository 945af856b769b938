"""Pictures on their way to the engine, and what it makes of them.

A picture travels once, as the RGBA bytes of what the network sees. The engine keeps only its
features, under a number that the page gives it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tabtrain.protocol.messages import Request, Setup
from tabtrain.protocol.panels import Custom
from tabtrain.resources import DEFAULT_BACKBONE
from tabtrain.studio.messages import ModelCard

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
    backbone: str = DEFAULT_BACKBONE  # to train on


@dataclass
class PictureCard(ModelCard):
    backbone: str = DEFAULT_BACKBONE


@dataclass
class Prediction:
    names: Sequence[str]  # the likeliest first
    probabilities: Sequence[float]
    heatmap: bytes  # of the evidence for the likeliest: a square of values from 0 to 255
    remark: str


@dataclass
class Classify(Request[Prediction]):
    topic = "viewer"
    pixels: bytes


@dataclass
class Embed(Request[None]):
    gives_way = True
    topic: str
    pictures: Sequence[tuple[int, bytes]]  # each one's number and pixels
    backbone: str


@dataclass
class Forget(Request[None]):
    topic = "forgetting"
    numbers: Sequence[int]


@dataclass
class ListedFile:
    """A path, with what `pictures.layout` reads from it."""

    path: str
    label: str = ""
    recording: str = ""
    note: str = ""


@dataclass
class ListFiles(Request[tuple[Sequence[ListedFile], Sequence[str]]]):
    """These paths, less system files, or else the files in the topic's zip and its classes."""

    topic: str
    paths: Sequence[str] | None
    backbone: str = DEFAULT_BACKBONE  # which is about to see them


@dataclass
class Unzip(Request[dict[str, bytes | str]]):
    """The first few of the paths, each with its content or why it has none."""

    topic: str
    paths: Sequence[str]


@dataclass
class OfferSorting(Request[str]):
    """As a CSV file for the page to fetch. The answer counts the classes."""

    topic = "sort"
    pictures: Sequence[tuple[int, str]]  # each one's number and path


@dataclass
class Misclassified:
    picture: int
    remark: str
    looks_mislabelled: bool


@dataclass
class Review(Custom):
    mistakes: Sequence[Misclassified]
