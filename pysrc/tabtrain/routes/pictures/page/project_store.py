"""Projects that the user keeps in the browser: pictures, since features depend on the network.

`outlines` holds each project's `Outline` as JSON, under its name. `pictures` holds records of
`name`, `recording`, `checksums` and `jpeg`, under [the project's name, the picture's key]. Later
releases must go on reading both.
"""

import asyncio
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.routes.pictures.page.project import Example, PictureClass, numbers
from tabtrain.studio.page.database import Database
from tabtrain.studio.page.files import new_file

_INSTEAD = "“Save the pictures”, under Keep, puts them in a file instead."
_PROJECTS = Database(
    "pictures",
    ["outlines", "pictures"],
    if_full=f"The browser's storage is full, so the latest changes are not kept. {_INSTEAD}",
    if_denied=f"The browser does not let this site keep pictures. {_INSTEAD}",
)
_WRITTEN_AT_ONCE = 100  # pictures, of about 25 kB: few enough not to stall the page


@dataclass(frozen=True)
class Outline:
    name: str = field(default_factory=lambda: os.urandom(8).hex())
    revision: int = 0  # how often it has been written
    time: float = 0  # milliseconds since 1970
    classes: list[Any] = field(default_factory=list)  # of [a name, its pictures' keys]

    @property
    def keys(self) -> set[int]:
        return {key for _, keys in self.classes for key in keys}


class ForgottenError(TabtrainError):
    def __init__(self) -> None:
        super().__init__("These pictures are no longer kept: they were forgotten in another tab.")


async def outlines() -> list[Outline]:
    """The newest first."""
    async with _PROJECTS.transaction() as (store, _):
        texts = store.getAll()
    found = (Outline(**json.loads(text)) for text in texts.result)
    return sorted(found, key=lambda each: -each.time)


async def forget(name: str) -> None:
    every_key = dom.window.IDBKeyRange.bound(dom.js_value([name]), dom.js_value([name, []]))
    async with _PROJECTS.transaction("readwrite") as (store, pictures):
        store.delete(name)
        pictures.delete(every_key)


class KeptCopy:
    """This tab's hold on a kept project, which follows `classes` with each `write`.

    A write names the revision that it changes, so no tab overwrites what another wrote.
    """

    def __init__(self, outline: Outline) -> None:
        self.outline = outline  # as this tab last read or wrote it
        self.classes: list[PictureClass] = []
        self.has_forked = False
        # Numbers end with the tab, so the store knows pictures by keys, recordings by names.
        self._keys = defaultdict[int, int](count(max(outline.keys, default=0) + 1).__next__)
        self.numbers = {key: next(numbers) for key in sorted(outline.keys)}
        self._keys.update((number, key) for key, number in self.numbers.items())
        self._recordings = defaultdict[str, int](numbers.__next__, {"": -1})

    async def read(self, key: int) -> Example:
        async with _PROJECTS.transaction() as (_, pictures):
            request = pictures.get(dom.js_value([self.outline.name, key]))
        if (record := request.result) is None:
            raise TabtrainError("another tab has removed it")
        checksums = {(first, second) for first, second in json.loads(record.checksums)}
        thumbnail = new_file(record.jpeg, record.name)
        recording = self._recordings[record.recording]
        return Example(self.numbers[key], record.name, thumbnail, checksums, recording)

    async def _record(self, example: Example) -> Any:
        # Safari's private windows store no Blob.
        record = {"name": example.name, "jpeg": await example.thumbnail.arrayBuffer()}
        record["checksums"] = json.dumps([*example.checksums])
        record["recording"] = self._recording_name(example.recording)
        return dom.js_value(record)

    def _recording_name(self, recording: int) -> str:
        known = (name for name, number in self._recordings.items() if number == recording)
        self._recordings[name := next(known, os.urandom(8).hex())] = recording
        return name

    def _wanted(self) -> list[Any]:
        return [[each.name, [self._keys[e.number] for e in each.examples]] for each in self.classes]

    @property
    def is_behind(self) -> bool:
        return not self.outline.revision or self._wanted() != self.outline.classes

    async def write(self) -> None:
        """Some of what has changed. What is stored is a whole project after every call."""
        old, stored, wanted = self.outline, self.outline.keys, self._wanted()
        examples = {self._keys[e.number]: e for each in self.classes for e in each.examples}
        added = sorted(examples.keys() - stored)[:_WRITTEN_AT_ONCE]
        records = await asyncio.gather(*(self._record(examples[key]) for key in added))
        present = stored.union(added)
        classes = [[name, [key for key in keys if key in present]] for name, keys in wanted]
        new = replace(old, revision=old.revision + 1, time=dom.window.Date.now(), classes=classes)
        try:
            await _replace(old, new, [*zip(added, records, strict=True)])
        except TabtrainError:
            latest = next((each for each in await outlines() if each.name == old.name), None)
            if old.revision and not latest:
                raise ForgottenError from None
            if not latest or latest.revision == old.revision:
                raise
            self.outline, self.has_forked = Outline(), True
        else:
            self.outline = new


async def _replace(old: Outline, new: Outline, added: Sequence[tuple[int, Any]]) -> None:
    """All or nothing, and nothing unless `old` is still what is stored."""

    def check(event: Any) -> None:
        text = event.target.result
        if (json.loads(text)["revision"] if text else 0) != old.revision:
            event.target.transaction.abort()

    proxy = dom.callback(check)
    try:
        async with _PROJECTS.transaction("readwrite") as (store, pictures):
            store.get(old.name).onsuccess = proxy
            for key in old.keys - new.keys:
                pictures.delete(dom.js_value([old.name, key]))
            for key, record in added:
                pictures.put(record, dom.js_value([old.name, key]))
            store.put(json.dumps(vars(new)), old.name)
    finally:
        proxy.destroy()
