"""The token bucket, which limits how often something happens but allows a short burst."""

import time
from collections.abc import Callable


class TokenBucket:
    def __init__(
        self, burst: int, per_second: float, timer: Callable[[], float] = time.monotonic
    ) -> None:
        self._burst, self._per_second, self._timer = burst, per_second, timer
        self._tokens, self._counted_at = float(burst), timer()

    def take(self, count: int = 1) -> bool:
        """Take that many tokens, if there are enough."""
        now = self._timer()
        self._tokens = min(self._tokens + (now - self._counted_at) * self._per_second, self._burst)
        self._counted_at = now
        if enough := self._tokens >= count:
            self._tokens -= count
        return enough
