"""Training a network to read handwritten digits."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabtrain.protocol.messages import Request, Setup
from tabtrain.resources import DIGITS_PACK


@dataclass
class DigitsSetup(Setup):
    filters: Sequence[int]  # of each convolution; none in a dense network
    layers: Sequence[int]
    optimizer: str
    rate: float  # at its peak
    epochs: int
    batch: int
    distort: bool
    seed: int
    wants_gpu: bool = False

    def assets(self) -> list[str]:
        return [DIGITS_PACK]


@dataclass
class ReadDigit(Request[None]):
    """The strokes on the pad or, if there are none, a test image."""

    topic = "read"
    strokes: Sequence[Sequence[Sequence[float]]]  # each a list of points
    image: str  # its number, as typed


@dataclass
class TeachDigit(Request[None]):
    """What the strokes on the pad should be read as."""

    topic = "teach"
    digit: int


@dataclass
class NetworkFile:
    name: str
    content: bytes
    usage: str = ""  # the lines that use an export


@dataclass
class DownloadNetwork(Request[NetworkFile]):
    topic = "download"
    to: str  # "tabtrain", or the name of an export
