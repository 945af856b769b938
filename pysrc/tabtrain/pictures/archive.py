"""A zip file of pictures, read a file at a time and never unpacked to disk."""

import json
import zipfile
import zlib
from typing import IO

from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import MOST_CLASSES, PROJECT_MANIFEST, check_count, check_picture_bytes
from tabtrain.pictures.layout import is_system_file

MOST_BYTES, MOST_UNPACKED = 300 * 2**20, 2 * 2**30
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)
_IS_UTF8 = 0x800  # among an entry's flags


def check_archive_size(size: int) -> None:
    if size > MOST_BYTES:
        raise TabtrainError(
            f"A zip file can have at most {MOST_BYTES // 2**20} MB. Use the folder itself."
        )


def _path(entry: zipfile.ZipInfo) -> str:
    path = entry.filename
    if not entry.flag_bits & _IS_UTF8:  # macOS writes UTF-8 without saying so
        path = path.encode("cp437", "replace").decode(errors="replace")
    return path.replace("\\", "/").removeprefix("./")


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        check_archive_size(file.seek(0, 2))
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE:
            raise TabtrainError("The zip file is damaged. Make it again.") from None
        self._entries = {_path(each): each for each in self._zip.infolist()}
        self.paths = sorted(p for p in self._entries if not (is_system_file(p) or p[-1:] == "/"))
        check_count(len(self.paths))
        if sum(self._entries[path].file_size for path in self.paths) > MOST_UNPACKED:
            raise TabtrainError(
                f"The zip file would unpack to more than {MOST_UNPACKED // 2**30} GB. Use fewer "
                "or smaller pictures."
            )

    def class_names(self) -> dict[str, str]:
        """By folder, if this is a saved project. Without a sound manifest, the folders serve."""
        try:
            names = dict(json.loads(self.read(PROJECT_MANIFEST)))
        except (KeyError, TabtrainError, ValueError, TypeError, RecursionError):
            return {}
        is_sound = all(isinstance(text, str) and text for pair in names.items() for text in pair)
        return names if is_sound and len(names) <= MOST_CLASSES else {}

    def read(self, path: str) -> bytes:
        entry = self._entries[path]
        check_picture_bytes(entry.file_size)
        # Only these two can be unpacked a piece at a time, and so be held to the stated size.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise TabtrainError("it is packed in an unusual way")
        try:
            with self._zip.open(entry) as file:
                return file.read(entry.file_size)
        except _DAMAGE:
            raise TabtrainError("it is damaged, or needs a password") from None
