"""Pictures on a disk: in a folder, in a zip file, or one alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from tabtrain import picture_limits as limits
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike, read_file
from tabtrain.pictures.archive import Archive
from tabtrain.pictures.backbone import load_backbone
from tabtrain.pictures.embedder import Embedder
from tabtrain.pictures.layout import is_system_file
from tabtrain.steps import Steps

_DECODE_NANOSECONDS = 1e7  # of a small photo


def _files_under(folder: Path) -> Iterator[str]:
    seen = set()  # a link can lead back to a folder that has been visited
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [
            n for n in folders if not (is_system_file(n) or Path(parent, n).resolve() in seen)
        ]
        paths = (Path(parent, name) for name in names if not is_system_file(name))
        yield from (path.relative_to(folder).as_posix() for path in paths if path.is_file())


class Pictures(ExitStack):
    """The files of a source, by their paths inside it. Use it in a with statement."""

    def __init__(self, source: PathLike) -> None:
        super().__init__()
        self._folder, self._archive = Path(source).absolute(), None
        self._source = self._folder
        self.class_names: dict[str, str] = {}
        if self._folder.is_dir():
            self.paths = sorted(islice(_files_under(self._folder), limits.MOST_PICTURES + 1))
            limits.check_count(len(self.paths))
        elif not self._folder.is_file():
            raise TabtrainError(
                f"There is no folder or file {os.fspath(source)!r}. Check the path."
            )
        elif self._folder.suffix.lower() == ".zip":
            self._archive = Archive(self.enter_context(self._folder.open("rb")))
            self.paths, self.class_names = self._archive.paths, self._archive.class_names()
        else:
            self._folder, self.paths = self._folder.parent, [self._folder.name]

    def __reduce__(self) -> tuple[object, ...]:
        """A worker opens the source for itself."""
        return Pictures, (self._source,)

    def read(self, path: str) -> bytes:
        if self._archive:
            return self._archive.read(path)
        return read_file(self._folder / path, limits.check_picture_bytes, limits.MOST_BYTES)


def _pixels_of(pictures: Pictures, path: str) -> Array | str:
    from tabtrain.pictures.decoding import decode

    try:
        return decode(pictures.read(path), path)
    except TabtrainError as error:
        return limits.skipped(path, error)


def read_features(
    backbone: str, pictures: Pictures, paths: Sequence[str]
) -> Steps[tuple[list[str], Array, list[str]]]:
    """The paths that could be read, their features, and a sentence for each of the others."""
    with closing(Embedder(backbone)) as embedder:
        embedder.expect(len(paths), __name__, "tabtrain.pictures.decoding")
        if len(paths) > 1:
            load_backbone(backbone)  # before any worker does, so that it is downloaded once
        found = yield from embedder.features(
            partial(_pixels_of, pictures), paths, _DECODE_NANOSECONDS
        )
    refused = [each for each in found if isinstance(each, str)]
    read = {path: e for path, e in zip(paths, found, strict=True) if not isinstance(e, str)}
    if not read:
        raise TabtrainError(" ".join(["There is no picture to read.", *refused[:3]]))
    return list(read), np.array([*read.values()], np.float32), refused
