"""Changing the address in place, no more often than Safari allows: 100 times in 30 seconds."""

from tabtrain.page import dom
from tabtrain.protocol.token_bucket import TokenBucket

_BURST, _PER_SECOND = 50, 1.5


class _AddressBar:
    """Past the burst, only the latest address is kept, and written when its turn comes."""

    def __init__(self) -> None:
        self._allowance = TokenBucket(_BURST, _PER_SECOND)
        self._wanted = self._replaces = ""
        self._waiting = False

    def replace(self, address: str) -> None:
        self._wanted, self._replaces = address, dom.window.location.hash
        if not self._waiting:
            self._write()

    def _write(self) -> None:
        self._waiting = False
        shown = dom.window.location.hash
        if shown == self._wanted or shown != self._replaces:  # the visitor may have moved on
            return
        if self._allowance.take():
            dom.window.history.replaceState(None, "", self._wanted)
        else:
            self._waiting = True
            dom.after(1 / _PER_SECOND, self._write)


replace_address = _AddressBar().replace
