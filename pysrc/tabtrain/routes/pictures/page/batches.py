"""Pictures go to the engine several at a time, so that its workers can share them."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")
_LARGEST = 32  # pictures, of 200 kB each


class Batches(Generic[Item]):
    """What is put while one batch is on its way makes the next. The block ends after the last."""

    def __init__(self, send: Callable[[list[Item]], Awaitable[None]]) -> None:
        self._send = send
        self._waiting: list[Item] = []
        self._sent: asyncio.Future[None] | None = None

    async def put(self, item: Item) -> None:
        self._waiting.append(item)
        if self._sent is None or self._sent.done() or len(self._waiting) >= _LARGEST:
            await self._send_next()

    async def _send_next(self) -> None:
        if self._sent:
            await self._sent
        batch, self._waiting = self._waiting, []
        self._sent = asyncio.ensure_future(self._send(batch)) if batch else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, *error: object) -> None:
        if self._sent and kind is asyncio.CancelledError:
            self._sent.cancel()
            return
        while self._sent:
            await self._send_next()
