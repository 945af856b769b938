"""Models that the user keeps in the browser, in IndexedDB."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.studio.messages import ModelCard
from tabtrain.studio.page.files import next_event

# The list reads only the labels. One transaction writes both stores, or neither.
_STORES = ["labels", "files"]
_FIRST_ROUTE = "table"  # the first release kept models of no other, and wrote no route


class KeptModel(NamedTuple):
    key: int
    route: str
    target: str
    kind: str
    headline: str
    time: float  # milliseconds since 1970


def _storage_error(cause: str = "") -> TabtrainError:
    if "QuotaExceededError" in cause:
        return TabtrainError(
            "The browser's storage is full. Delete a kept model, or download this one instead."
        )
    return TabtrainError("The browser does not let this site keep models. Download them instead.")


async def _wait_for(source: Any, success: str, failure: str) -> None:
    if await next_event(source, success, failure) == failure:
        raise _storage_error(source.error.name if source.error else "")


async def _open() -> Any:
    if not getattr(dom.window, "indexedDB", None):
        raise _storage_error()
    # All of an account's sites on GitHub Pages share one origin.
    path = dom.window.URL.new(".", dom.window.location.href).pathname
    request = dom.window.indexedDB.open(f"tabtrain:{path}:models", 1)

    def create(event: Any) -> None:
        for store in _STORES:
            request.result.createObjectStore(store, dom.js_value({"autoIncrement": True}))

    request.onupgradeneeded = proxy = dom.callback(create)
    try:
        await _wait_for(request, "success", "error")
    finally:
        request.onupgradeneeded = None
        proxy.destroy()
    return request.result


async def _transact(mode: str, work: Callable[[Any, Any], list[Any]]) -> list[Any]:
    """`work` takes the two stores and returns its requests, whose results this returns."""
    try:
        database = await _open()
        try:
            transaction = database.transaction(dom.js_value(_STORES), mode)
            try:
                requests = work(*map(transaction.objectStore, _STORES))
            except dom.JsException:
                transaction.abort()
                raise
            await _wait_for(transaction, "complete", "abort")
        finally:
            database.close()
    except dom.JsException as error:
        raise _storage_error(str(error)) from None
    return [request.result for request in requests]


async def labels(route: str) -> list[KeptModel]:
    """The newest first."""
    keys, records = await _transact("readonly", lambda each, _: [each.getAllKeys(), each.getAll()])
    found = [
        KeptModel(key, getattr(e, "route", _FIRST_ROUTE), e.target, e.kind, e.headline, e.time)
        for key, e in zip(keys, records, strict=True)
    ]
    return [each for each in reversed(found) if each.route == route]


async def keep(route: str, card: ModelCard) -> int:
    label = {"route": route, "target": card.target, "kind": card.kind, "headline": card.summary}
    record = dom.js_value(label | {"time": dom.window.Date.now() * 1.0})
    data = dom.js_value(card.data)
    # Both stores count up together, so a label and its file get the same key.
    key, _ = await _transact("readwrite", lambda each, files: [each.add(record), files.add(data)])
    return int(key)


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


async def fetch(key: int) -> Any:
    """The model file's bytes, as a JavaScript array."""
    (data,) = await _transact("readonly", lambda _, files: [files.get(key)])
    if data is None:
        raise TabtrainError("That model is no longer kept. Another tab may have deleted it.")
    return data


async def delete(key: int) -> None:
    await _transact("readwrite", lambda *stores: [store.delete(key) for store in stores])
