"""What a picture's path says: its class, and the recording that it belongs to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_CLUTTER = re.compile(r"(?i)(^|/)(\.[^/]*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini|Icon\r)(/|$)")
_DIVISION = re.compile(r"(?i)(train|test)(ing)?|val(id|idation)?")
RECORDING = "recording"  # a class's subfolders that begin so each hold one


class Place(NamedTuple):
    label: str
    """Empty for a file that is in no class's folder."""
    recording: str


def is_clutter(path: str) -> bool:
    return bool(_CLUTTER.search(path))


def arrange(paths: Sequence[str]) -> list[Place]:
    """The classes are the first folders that differ, other than train and test."""
    folders = [path.split("/")[:-1] for path in paths]

    def is_wrapping(depth: int) -> bool:
        names = {each[depth] for each in folders if len(each) > depth}
        inner = {each[depth + 1] for each in folders if len(each) > depth + 1}
        has_classes = any(not name.lower().startswith(RECORDING) for name in inner)
        return has_classes and (len(names) == 1 or all(map(_DIVISION.fullmatch, names)))

    depth = 0
    while is_wrapping(depth):
        depth += 1
    places = []
    for each in folders:
        label, inner = [*each[depth : depth + 2], "", ""][:2]
        is_recording = inner.lower().startswith(RECORDING)
        places.append(Place(label, "/".join(each[: depth + 2]) if is_recording else ""))
    return places
