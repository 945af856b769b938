"""The archives that the browser's interpreters import from.

What starts the page and the engine is in three bundles. Any other module is in the bundle of its
folder or its wheel, which is downloaded when a route that imports it opens, or else when the
import statement runs.
"""

import gzip
import io
import marshal
import zipfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from tabtrain.builder.modules import OWN, STANDARD, Modules, compiled_cached, own_sources
from tabtrain.downloads.cache import cached
from tabtrain.downloads.parts import Files
from tabtrain.exports.python import source_paths
from tabtrain.page.route import Route

_IMPORTER = Path(__file__).with_name("sitecustomize.py").read_bytes()
_STUB = Path(__file__).parents[1] / "__init__.pyi"
_EXPORTS = Path(__file__).parents[1] / "exports"
_BEFORE_THE_IMPORTER = ("encodings", "encodings.aliases", "encodings.utf_8", "importlib")
_SHELL = ("tabtrain.page.main", "tabtrain.engine.worker", "tabtrain.routes", "tabtrain.experiments")
_IMPORTED_FROM_C = ("datetime", "numpy.dtypes")  # by numpy
# Offline, an import on the page's own thread cannot download: it bypasses the service worker.
_LATER_ON_THE_PAGE = ("tabtrain.page.charts.dates",)
_STARTUP_BUNDLES = {STANDARD: "stdlib.bundle", OWN: "app.bundle", "numpy": "numpy.bundle"}
_LARGE_PACKAGE = 300_000  # bytes, past which a part of numpy or the standard library stands alone


def zipped(files: Files) -> bytes:
    """Undated, so that equal files give equal bytes and stay in visitors' caches."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def _bundled(files: Files) -> bytes:
    """The format that sitecustomize.py reads, gzipped whole for the browser to unpack natively."""
    index, offset = {}, 0
    for name, content in sorted(files.items()):
        index[name] = offset, len(content)
        offset += len(content)
    header = marshal.dumps(index, 2)
    whole = b"".join([len(header).to_bytes(4, "little"), header, *map(files.__getitem__, index)])
    return cached("gzip", [whole], partial(gzip.compress, whole, mtime=0))


def _own_folder(path: str) -> str:
    """Two levels down, with what only a worker runs kept apart."""
    folders = path.split("/")[:-1]
    return ".".join([*folders[:3], "engine"] if "engine" in folders[3:] else folders[:3])


class Bundles:
    def __init__(self) -> None:
        self._modules = modules = Modules()
        runtime = modules.within("_pyodide", "pyodide", "pyscript", "numpy._core")
        self._startup = modules.import_closure([*runtime, *_IMPORTED_FROM_C, *_SHELL])
        ours = [
            name
            for name, path in modules.paths.items()
            if modules.origins[path] not in (STANDARD, "numpy")
        ]
        self._used = modules.import_closure(ours)
        self._package_sizes = Counter[str]()
        for path in modules.files.keys() - self._startup:
            self._package_sizes[self._package(path)] += len(modules.files[path])
        self._bundle_of = {path: self._choose_bundle(path) for path in modules.files}

    def _package(self, path: str) -> str:
        depth = 2 if self._modules.origins[path] == "numpy" else 1
        return ".".join(path.split("/")[:-1][:depth])

    def _choose_bundle(self, path: str) -> str:
        origin, package = self._modules.origins[path], self._package(path)
        if path in self._startup:
            return _STARTUP_BUNDLES.get(origin, _STARTUP_BUNDLES[OWN])
        if origin == OWN:
            name = _own_folder(path)
        elif origin not in _STARTUP_BUNDLES:
            name = origin
        elif package not in ("", origin) and self._package_sizes[package] > _LARGE_PACKAGE:
            name = package
        else:
            name = f"{origin}-more" if path in self._used else f"{origin}-rest"
        return f"{name}.bundle"

    def files(self) -> Files:
        modules, contents = self._modules, defaultdict[str, Files](dict)
        for path, content in modules.files.items():
            contents[self._bundle_of[path]][path] = content
        bundle_of = {name: self._bundle_of[path] for name, path in modules.paths.items()}
        contents[_STARTUP_BUNDLES[OWN]]["bundle_of"] = marshal.dumps(bundle_of, 2)
        # The package reads its public names from its stub.
        contents[_STARTUP_BUNDLES[OWN]]["tabtrain/__init__.pyi"] = _STUB.read_bytes()
        sources = own_sources()
        for name in source_paths():  # the standalone predictor is made from their text
            path = f"tabtrain/{name}"
            contents[bundle_of["tabtrain.exports.python"]][path] = sources[path]
        for file in (*_EXPORTS.rglob("*.js"), *_EXPORTS.rglob("*.html")):
            path = file.relative_to(_EXPORTS.parents[1]).as_posix()
            contents[f"{_own_folder(path)}.bundle"][path] = file.read_bytes()
        importer = compiled_cached([_IMPORTER], lambda: {"sitecustomize.py": _IMPORTER}).files
        early = [modules.paths[name] for name in _BEFORE_THE_IMPORTER]
        library = importer | {path: modules.files[path] for path in early}
        bundles = {name: _bundled(files) for name, files in sorted(contents.items())}
        return bundles | {"stdlib.zip": zipped(library)}

    def needs(self, route: Route) -> dict[str, list[str]]:
        """The bundles that its page and its engine import, beyond those of the start."""
        modules, folder = self._modules, f"tabtrain.routes.{route.name}"
        own = modules.within(folder)
        later = () if route.is_lesson else _LATER_ON_THE_PAGE
        page = modules.import_closure([*later, *(name for name in own if ".engine" not in name)])
        # The setup in a folder's messages.py is run by its engine/experiment.py.
        experiments = [
            f"{path.removesuffix('/messages.pyc').replace('/', '.')}.engine.experiment"
            for path in page
            if path.endswith("/messages.pyc")
        ]
        engine = modules.import_closure(
            [*experiments, *(name for name in own if ".engine" in name)]
        )
        for_page, for_engine = (
            {self._bundle_of[path] for path in paths - self._startup} for paths in (page, engine)
        )
        return {"page": sorted(for_page), "engine": sorted(for_engine - for_page)}
