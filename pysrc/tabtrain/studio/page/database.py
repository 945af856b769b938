"""This site's databases in IndexedDB."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.studio.page.files import next_event


@dataclass(frozen=True)
class Database:
    name: str
    stores: Sequence[str]
    if_full: str  # what the user is told
    if_denied: str

    def _error(self, cause: str = "") -> TabtrainError:
        return TabtrainError(self.if_full if "QuotaExceededError" in cause else self.if_denied)

    async def _wait_for(self, source: Any, success: str, failure: str) -> None:
        if await next_event(source, success, failure) == failure:
            raise self._error(source.error.name if source.error else "")

    async def _open(self) -> Any:
        if not getattr(dom.window, "indexedDB", None):
            raise self._error()
        # All of an account's sites on GitHub Pages share one origin.
        path = dom.window.URL.new(".", dom.window.location.href).pathname
        request = dom.window.indexedDB.open(f"tabtrain:{path}:{self.name}", 1)

        def create(event: Any) -> None:
            for store in self.stores:
                request.result.createObjectStore(store, dom.js_value({"autoIncrement": True}))

        request.onupgradeneeded = proxy = dom.callback(create)
        try:
            await self._wait_for(request, "success", "error")
        finally:
            request.onupgradeneeded = None
            proxy.destroy()
        return request.result

    @asynccontextmanager
    async def transaction(self, mode: str = "readonly") -> AsyncIterator[list[Any]]:
        """Gives the stores. The block must not wait, and after it its requests have results."""
        try:
            database = await self._open()
            try:
                transaction = database.transaction(dom.js_value(self.stores), mode)
                try:
                    yield [*map(transaction.objectStore, self.stores)]
                except dom.JsException:
                    transaction.abort()
                    raise
                await self._wait_for(transaction, "complete", "abort")
            finally:
                database.close()
        except dom.JsException as error:
            raise self._error(str(error)) from None


async def is_persistent() -> bool:
    """Ask the browser never to delete the site's storage by itself, and say whether it agreed."""
    storage: Any = getattr(dom.window.navigator, "storage", None)
    if not hasattr(storage, "persist"):
        return False
    try:
        # Firefox asks the user, who may never answer.
        return bool(await asyncio.wait_for(asyncio.shield(storage.persist()), 0.5))
    except (TimeoutError, dom.JsException):
        return False
