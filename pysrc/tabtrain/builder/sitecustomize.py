"""Imports from /bundles/*.bundle. It ships as sitecustomize, so it runs before Pyodide's imports.

A bundle is a marshalled {name: (offset, size)}, followed by the files. zipimport would inflate and
unmarshal every module twice, and cannot load extension modules.
"""

import gc
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import ExtensionFileLoader, SourcelessFileLoader

_FOLDER = "/bundles"
_files: dict[str, tuple[str, int, int]] = {}  # by path: the bundle, offset and size
_modules: dict[str, str] = {}  # their paths
_known: set[str] = set()


def _read(path: str) -> bytes:
    if path not in _files:
        raise FileNotFoundError(path)
    bundle, offset, size = _files[path]
    with open(bundle, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib is not loaded yet)
        return os.pread(file.fileno(), size, offset)


class _Loader(SourcelessFileLoader):
    def get_data(self, path: str) -> bytes:
        return _read(path)


def add_new_bundles() -> None:
    """Take in the bundles that have arrived since the last call."""
    for name in set(os.listdir(_FOLDER)) - _known:  # noqa: PTH208
        if not name.endswith(".bundle"):
            continue
        _known.add(name)
        with open(bundle := f"{_FOLDER}/{name}", "rb") as file:  # noqa: PTH123
            index = marshal.loads(file.read(int.from_bytes(file.read(4), "little")))
            start = file.tell()
        # The rest of the standard library, and so of its packages, is in Pyodide's zip file.
        root = f"/lib/python3{sys.version_info.minor}.zip" if name == "stdlib.bundle" else bundle
        for member, (offset, size) in index.items():
            _files[path := f"{root}/{member}"] = bundle, start + offset, size
            if member.endswith((".pyc", ".so")):
                module = member.partition(".")[0].removesuffix("/__init__")
                _modules[module.replace("/", ".")] = path


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (origin := _modules.get(name)) is None:
            return None
        if origin.endswith(".so"):
            with open(unpacked := f"{_FOLDER}/{name}.so", "wb") as file:  # noqa: PTH123
                file.write(_read(origin))
            spec = ModuleSpec(name, ExtensionFileLoader(name, unpacked), origin=unpacked)
        else:
            spec = ModuleSpec(name, _Loader(name, origin), origin=origin)
            if origin.endswith("/__init__.pyc"):
                spec.submodule_search_locations = [origin.removesuffix("/__init__.pyc")]
        spec.has_location = True
        return spec


gc.disable()  # imports make no garbage; the page and the workers turn it on again
add_new_bundles()
sys.meta_path.insert(0, _Finder)
