"""The browser's File objects, names for them, and waiting for its events."""

import re

from tabtrain.errors import TabtrainError
from tabtrain.page import dom


def new_file(content: object, name: str) -> dom.Element:
    return dom.window.File.new(dom.js_value([content]), name)


def file_stem(text: str) -> str:
    """A name that every file system takes."""
    return re.sub(r"\W+", "_", text).strip("_")[:60] or "table"


def without_ending(name: str) -> str:
    return name.rpartition(".")[0] or name


async def next_event(source: dom.Element, *types: str) -> str:
    """The type of the first of these events to come."""

    def listen(resolve: object, reject: object) -> None:
        for each in types:
            source.addEventListener(each, resolve)

    return str((await dom.window.Promise.new(listen)).type)


async def read_bytes(blob: dom.Element) -> bytes:
    try:
        return bytes((await blob.arrayBuffer()).to_bytes())
    except dom.JsException:
        raise TabtrainError(
            "The file cannot be read: it has changed or moved, or it is a folder. Choose it again."
        ) from None


async def fetch_file(url: str, name: str) -> dom.Element | None:
    """A file of this site's, or None if it has no such file."""
    try:
        response = await dom.window.fetch(url)
        if response.ok:
            return new_file(await response.blob(), name)
        if response.status == 404:
            return None
    except dom.JsException:
        pass
    raise TabtrainError(f"{name} could not be downloaded. Reconnect and try again.")
