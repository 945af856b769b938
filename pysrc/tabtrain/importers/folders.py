"""A model's files, in a folder or a zip of one. Nothing else is read, nor past the limit."""

import io
import json
import posixpath
import zipfile
from pathlib import Path
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.files import read_file
from tabtrain.importers.refusals import damaged, quoted, reading
from tabtrain.modelfile.envelope import MAX_BYTES

_MOST_JSON_BYTES = 8 * 2**20  # parsed, it can take thirty times as much
_MOST_FILES = 10_000


def too_large(what: str, most: int = MAX_BYTES) -> TabtrainError:
    return TabtrainError(
        f"This is too large for a model file: the limit for {what} is {most // 2**20} MB. Use a "
        "smaller network, or save it without its optimizer."
    )


class ModelFolder:
    def __init__(self) -> None:
        self._bytes_left, self._files_left = MAX_BYTES, _MOST_FILES

    def names(self) -> list[str]:
        """Of the files that are directly in it."""
        raise NotImplementedError

    def _read(self, name: str) -> bytes | None:
        raise NotImplementedError

    def _check_size(self, size: int) -> None:
        if size > self._bytes_left:
            raise too_large("all of its files, unpacked,")

    def read(self, name: str) -> bytes:
        if name.startswith("/") or ".." in name.split("/") or {":", "\\", "\0"} & {*name}:
            raise _outside(name)
        self._files_left -= 1
        if self._files_left < 0:
            raise damaged(f"it lists more than {_MOST_FILES:,} files")
        data = self._read(posixpath.normpath(name))
        if data is None:
            raise TabtrainError(
                f"The model's file {quoted(name)} is missing. Put it with the model's other files, "
                "under that name."
            )
        self._bytes_left -= len(data)
        return data

    def read_json(self, name: str) -> Any:
        return parse_json(self.read(name), name)


def parse_json(data: bytes, name: str) -> Any:
    if len(data) > _MOST_JSON_BYTES:
        raise too_large(quoted(name), _MOST_JSON_BYTES)
    with reading(quoted(name)):
        return json.loads(data)


def _outside(name: str) -> TabtrainError:
    return TabtrainError(
        f"A model may read only the files in its own folder, but {quoted(name)} leads elsewhere. "
        "Copy that file into the folder, and list it by its name alone."
    )


class DiskFolder(ModelFolder):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path.resolve()

    def names(self) -> list[str]:
        return [each.name for each in self._path.glob("*")]

    def _read(self, name: str) -> bytes | None:
        try:
            path = (self._path / name).resolve()
            if not path.is_relative_to(self._path):  # by a symbolic link
                raise _outside(name)
            if not path.is_file():  # a pipe would never end
                return None
        except (OSError, RuntimeError):  # a name that is too long, or a loop of links
            return None
        return read_file(path, self._check_size, self._bytes_left)


class ZippedFolder(ModelFolder):
    """A zip's files, or those of the one folder that it holds. It is never unpacked to disk."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        if data.count(b"PK\x01\x02") > _MOST_FILES:  # the mark of an entry, before any is parsed
            raise damaged(f"it holds more than {_MOST_FILES:,} files")
        with reading("the zip", "is cut short or garbled"):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        entries = {each.filename.replace("\\", "/"): each for each in self._zip.infolist()}
        paths = {posixpath.normpath(path).lstrip("/"): each for path, each in entries.items()}
        files = {path: each for path, each in paths.items() if _is_content(path, each)}
        folder = posixpath.commonpath([posixpath.dirname(path) for path in files] or [""])
        self._entries = {path[len(folder) :].lstrip("/"): each for path, each in files.items()}

    def names(self) -> list[str]:
        return [name for name in self._entries if "/" not in name]

    def _read(self, name: str) -> bytes | None:
        if not (entry := self._entries.get(name)):
            return None
        self._check_size(entry.file_size)
        # Only these two can be unpacked a piece at a time, and so be held to the stated size.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise TabtrainError("The zip is packed in an unusual way. Unpack it, and load that.")
        with (
            reading(quoted(name), "is garbled, or needs a password"),
            self._zip.open(entry) as file,
        ):
            return file.read(entry.file_size)


def _is_content(path: str, entry: zipfile.ZipInfo) -> bool:
    """Not a folder, nor what macOS adds."""
    is_folder = entry.filename.endswith(("/", "\\"))
    return not (is_folder or path.startswith("__MACOSX/") or posixpath.basename(path)[:1] == ".")
