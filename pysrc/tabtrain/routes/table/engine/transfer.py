"""Large files travel in pieces, so that neither thread stalls. Any piece may be sent twice."""

from collections.abc import Iterator

from tabtrain.errors import TabtrainError
from tabtrain.steps import Steps

_PIECE = 2**21


class Upload:
    def __init__(self, ticket: str, name: str, size: int) -> None:
        self.ticket, self.name, self.size = ticket, name, size
        self._pieces: list[bytes] = []
        self._received = 0

    def add(self, start: int, data: bytes) -> float:
        """Returns the fraction that has arrived."""
        if start == self._received:
            self._pieces.append(data)
            self._received += len(data)
        return self._received / max(self.size, 1)

    def content(self) -> bytes:
        if self._received != self.size:
            raise TabtrainError("The file changed while it was being read. Choose it again.")
        self._pieces = [b"".join(self._pieces)]
        return self._pieces[0]


class Download:
    def __init__(self, name: str, chunks: Iterator[tuple[float, str]]) -> None:
        self.name = name
        self._chunks = chunks
        self._number = 0
        self._piece = bytearray()

    def piece(self, number: int) -> Steps[bytes]:
        """Ask for them in order. The one after the last is empty."""
        if number != self._number:
            self._number, self._piece = number, bytearray()
        while len(self._piece) < _PIECE and (chunk := next(self._chunks, None)):
            self._piece += chunk[1].encode(errors="replace")
            yield chunk[0]
        return bytes(self._piece)
