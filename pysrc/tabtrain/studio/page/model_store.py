"""Models that the user keeps in the browser, in IndexedDB."""

from typing import Any, NamedTuple

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.studio.messages import ModelCard
from tabtrain.studio.page.database import Database

# The list reads only the labels. One transaction writes both stores, or neither.
_MODELS = Database(
    "models",
    ["labels", "files"],
    if_full="The browser's storage is full. Delete a kept model, or download this one instead.",
    if_denied="The browser does not let this site keep models. Download them instead.",
)
_FIRST_ROUTE = "table"  # the first release kept models of no other, and wrote no route


class KeptModel(NamedTuple):
    key: int
    route: str
    target: str
    kind: str
    headline: str
    time: float  # milliseconds since 1970


async def labels(route: str) -> list[KeptModel]:
    """The newest first."""
    async with _MODELS.transaction() as (store, _):
        keys, records = store.getAllKeys(), store.getAll()
    found = [
        KeptModel(key, getattr(e, "route", _FIRST_ROUTE), e.target, e.kind, e.headline, e.time)
        for key, e in zip(keys.result, records.result, strict=True)
    ]
    return [each for each in reversed(found) if each.route == route]


async def keep(route: str, card: ModelCard) -> int:
    label = {"route": route, "target": card.target, "kind": card.kind, "headline": card.summary}
    record = dom.js_value(label | {"time": dom.window.Date.now() * 1.0})
    # Both stores count up together, so a label and its file get the same key.
    async with _MODELS.transaction("readwrite") as (store, files):
        key = store.add(record)
        files.add(dom.js_value(card.data))
    return int(key.result)


async def fetch(key: int) -> Any:
    """The model file's bytes, as a JavaScript array."""
    async with _MODELS.transaction() as (_, files):
        data = files.get(key)
    if data.result is None:
        raise TabtrainError("That model is no longer kept. Another tab may have deleted it.")
    return data.result


async def delete(key: int) -> None:
    async with _MODELS.transaction("readwrite") as stores:
        for store in stores:
            store.delete(key)
