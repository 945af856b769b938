"""Downloads pandas, matplotlib and sample data at the moment when code first needs them."""

import importlib
import io
import sys
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatch
from importlib.machinery import ModuleSpec
from pathlib import Path, PosixPath, PurePosixPath
from typing import Any

from tabtrain.engine import assets
from tabtrain.errors import TabtrainError
from tabtrain.routes.console.messages import LIBRARIES, PACKAGES


class LazyDownloads:
    """The last finder on sys.meta_path. `download` blocks, and raises TabtrainError if it fails."""

    def __init__(
        self,
        names: Collection[str],
        download: Callable[[str], bytes],
        announce: Callable[[str], None],
    ) -> None:
        self._names, self._download, self._announce = names, download, announce
        self._packages = {
            PurePosixPath(name).stem: name for name in names if fnmatch(name, f"{PACKAGES}*.zip")
        }
        self._packed: dict[str, bytes] = {}
        self._unpacked: set[str] = set()

    def _install(self, name: str) -> None:
        if not assets.is_loaded(name):
            assets.install(name, self._download(name))

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        try:
            if name in self._packages:
                self._unpack(name)
            elif name in LIBRARIES:
                raise ModuleNotFoundError(
                    f"This site was built without {name}: to get pandas and matplotlib, build it "
                    'with "python3 build.py --full".',
                    name=name,
                )
            else:
                return None
        except TabtrainError as error:
            raise ImportError(str(error), name=name) from None
        specs = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        return next(filter(None, specs), None)

    def _unpack(self, module: str) -> None:
        """Into real files, since matplotlib opens its fonts by path."""
        import zipfile

        if module in self._unpacked:
            return
        if module in LIBRARIES:
            self._announce(module)
        # Whatever a library may import later is fetched now, so that all of it works offline.
        for other, name in self._packages.items():
            needed = other == module or module in PurePosixPath(name).parent.name.split("-")
            if needed and other not in self._packed and other not in self._unpacked:
                self._packed[other] = self._download(name)
        folder = str(assets.FOLDER / PACKAGES)
        with zipfile.ZipFile(io.BytesIO(self._packed.pop(module))) as archive:
            archive.extractall(folder)
        self._unpacked.add(module)
        if folder not in sys.path:
            sys.path.append(folder)
        importlib.invalidate_caches()

    def root(self) -> Path:
        """A path under which every sample is listed, and is downloaded when it is opened."""
        samples = {str(assets.FOLDER / name): name for name in self._names if name[:5] == "data/"}
        install = self._install

        class SamplePath(PosixPath):
            def __fspath__(self) -> str:
                if name := samples.get(str(self)):
                    install(name)
                return str(self)

            def exists(self, **options: Any) -> bool:
                return str(self) in samples or super().exists(**options)

            def glob(self, pattern: Any, **options: Any) -> Any:
                return (SamplePath(file) for file in samples if fnmatch(file, f"{self}/{pattern}"))

        return SamplePath(assets.FOLDER)
