"""Files in and out, and the model that a route holds.

Large files travel in pieces, so that neither thread stalls. Any piece may be sent twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tabtrain.protocol.messages import Request
from tabtrain.protocol.panels import Chart, Custom, Grid

MODEL_SUFFIX = ".tabtrain"
PIECE_BYTES = 2**22  # large, as one thread idles while the other takes each piece
Dependencies = dict[str, int]  # by name, a checksum of each thing that a model is made from


@dataclass
class BeginUpload(Request[None]):
    """The engine sees the size before any byte. The next request on the topic uses the file."""

    topic: str
    name: str
    size: int


@dataclass
class UploadPiece(Request[None]):
    topic: str
    start: int
    data: bytes


@dataclass
class FetchPiece(Request[bytes]):
    """Of the file that was offered on the topic, in order. The one after the last is empty."""

    gives_way = True
    topic: str
    number: int


@dataclass
class EndTransfer(Request[None]):
    topic: str


Transfer = BeginUpload | UploadPiece | FetchPiece | EndTransfer


@dataclass
class OpenModel(Request[None]):
    topic = "model"
    dependencies: Dependencies = field(default_factory=dict)  # from its card, if it had one here


@dataclass
class ForgetModel(Request[None]):
    topic = "model"


@dataclass
class ExportOffer:
    format: str
    button: str
    about: str
    ending: str  # of the download's name
    obstacle: str  # why this model cannot be exported so, if it cannot
    has_title: bool = False


@dataclass
class ModelCard(Custom):
    """The panel named "model"."""

    target: str
    kind: str
    summary: str  # its score, with any warning about that score
    data: bytes  # its file, which the page keeps in case the engine stops
    exports: Sequence[ExportOffer] = ()
    from_file: bool = True
    dependencies: Dependencies = field(default_factory=dict)
    """As far as they are known: a model's file tells few of them, or none."""


@dataclass
class Page(Custom):
    """One page of a long list."""

    page: int  # from 0
    pages: int
    caption: str


@dataclass
class Paragraph:
    text: str
    style: Literal["plain", "verdict", "warning"] = "plain"


@dataclass
class Figure:
    caption: str
    panel: Chart | Grid


@dataclass
class Chapter:
    heading: str
    paragraphs: Sequence[Paragraph] = ()
    figures: Sequence[Figure] = ()
    small: bool = False  # its charts stand three abreast
    folded: bool = False  # under its heading, until the reader opens it


@dataclass
class Report:
    title: str
    chapters: Sequence[Chapter]


@dataclass
class MakeReport(Request[Report]):
    topic = "exports"


@dataclass
class Export(Request[bytes]):
    topic = "exports"
    format: str
    title: str = ""


@dataclass
class ExportUsage(Request[str]):
    """The few lines that use an export of this name."""

    topic = "exports"
    format: str
    name: str
