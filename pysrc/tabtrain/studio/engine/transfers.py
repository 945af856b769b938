"""The engine's end of files that travel in pieces."""

from collections.abc import Callable, Iterator, Mapping

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps
from tabtrain.studio.messages import (
    PIECE_BYTES,
    BeginUpload,
    EndTransfer,
    FetchPiece,
    Transfer,
    UploadPiece,
)


class Upload:
    def __init__(self, name: str, size: int) -> None:
        self.name, self.size = name, size
        self._pieces: list[bytes] = []
        self._received = 0

    def add(self, start: int, data: bytes) -> None:
        if start == self._received:
            self._pieces.append(data)
            self._received += len(data)

    def content(self) -> bytes:
        if self._received != self.size:
            raise TabtrainError("The file changed while it was being read. Choose it again.")
        self._pieces = [b"".join(self._pieces)]
        return self._pieces[0]


class _Download:
    def __init__(self, chunks: Iterator[tuple[float, bytes]]) -> None:
        self._chunks = chunks
        self._number = 0
        self._piece = bytearray()

    def piece(self, number: int) -> Steps[bytes]:
        if number != self._number:
            self._number, self._piece = number, bytearray()
        while len(self._piece) < PIECE_BYTES and (chunk := next(self._chunks, None)):
            self._piece += chunk[1]
            yield chunk[0]
        return bytes(self._piece)


class Transfers:
    """Keep it in an experiment's memory, so that a change of settings interrupts no file."""

    def __init__(self, size_checks: Mapping[str, Callable[[int], None]]) -> None:
        """For each topic that takes files, a function that refuses one that is too large."""
        self._size_checks = size_checks
        self._uploads: dict[str, Upload] = {}
        self._downloads: dict[str, _Download] = {}

    def upload(self, topic: str) -> Upload:
        if topic not in self._uploads:
            raise TabtrainError("Reading was interrupted. Choose the file again.")
        return self._uploads[topic]

    def offer(self, topic: str, chunks: Iterator[tuple[float, bytes]]) -> None:
        """A file for the page to fetch. Each chunk comes with the fraction done."""
        self._downloads[topic] = _Download(chunks)

    def answer(self, request: Transfer) -> Steps[bytes] | None:
        match request:
            case BeginUpload(topic, name, size):
                self._size_checks[topic](size)
                self._uploads[topic] = Upload(name, size)
            case UploadPiece(topic, start, data):
                self.upload(topic).add(start, data)
            case FetchPiece(topic, number):
                return self._downloads[topic].piece(number)
            case EndTransfer(topic):
                self._uploads.pop(topic, None)
                self._downloads.pop(topic, None)
        return None
