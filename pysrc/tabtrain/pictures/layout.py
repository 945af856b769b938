"""What a picture's path says: its class, and the recording that it belongs to."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tabtrain.words import some_of

_SYSTEM_FILE = re.compile(r"(?i)(^|/)(\.[^/]*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini|Icon\r)(/|$)")
_SPLIT_NAME = re.compile(r"(?i)((train|test)(ing)?|val(id|idation)?)([ _-]?(set|data))?")
_MOST_NAMED = 4
RECORDING = "recording"  # a class's subfolders that begin so each hold one


class Placement(NamedTuple):
    label: str
    """Empty for a file that is in no class's folder."""
    recording: str
    note: str
    """What to tell the user, if folders above the classes are merged."""


def is_system_file(path: str) -> bool:
    return bool(_SYSTEM_FILE.search(path))


def placements_of(
    paths: Sequence[str], class_names: Mapping[str, str] | None = None
) -> dict[str, Placement]:
    """The classes are the first folders that differ, unless the same names repeat under them.

    `class_names` are those of a saved project, by folder.
    """
    folders = [path.split("/")[:-1] for path in paths]

    def is_above_classes(depth: int) -> bool:
        names = {each[depth] for each in folders if len(each) > depth}
        pairs = {(each[depth], each[depth + 1]) for each in folders if len(each) > depth + 1}
        inner = Counter(name for _, name in pairs if not name.lower().startswith(RECORDING))
        shared = sum(count > 1 for count in inner.values())
        # The names under cats and dogs repeat too, if each has its own train and test.
        repeat = shared > max(1, len(inner) / 2) and not all(map(_SPLIT_NAME.fullmatch, inner))
        return bool(inner) and (len(names) == 1 or repeat or all(map(_SPLIT_NAME.fullmatch, names)))

    depth = 0
    while is_above_classes(depth):
        depth += 1
    merged = sorted({"/".join(each[:depth]) for each in folders if len(each) > depth})
    note = (
        f"The folders {some_of(merged, _MOST_NAMED)} are merged, and the folders in them are the "
        "classes. To learn other classes, put a folder for each at the top."
    )
    placements = {}
    for path, each in zip(paths, folders, strict=True):
        label, inner = [*each[depth : depth + 2], "", ""][:2]
        label = (class_names or {}).get(label, label)
        is_recording = inner.lower().startswith(RECORDING)
        recording = "/".join(each[: depth + 2]) if is_recording else ""
        placements[path] = Placement(label, recording, note if len(merged) > 1 else "")
    return placements
