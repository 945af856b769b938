"""Imports from /bundles/*.bundle. It ships as sitecustomize, so it runs before Pyodide's imports.

A bundle is a marshalled {name: (offset, size)}, followed by the files. zipimport would inflate and
unmarshal every module twice, and cannot load extension modules.
"""

import gc
import marshal
import os
import sys
from importlib import machinery

_FOLDER = "/bundles"
_ROOT = f"{_FOLDER}/lib"  # where the bundles' files appear to be
_GZIP = 31  # zlib's wbits for that format
_files: dict[str, tuple[str, int, int]] = {}  # by path: the bundle, offset and size
_modules: dict[str, str] = {}  # their paths


def _read(path: str) -> bytes:
    bundle, offset, size = _files[path]
    with open(bundle, "rb") as file:
        file.seek(offset)
        return file.read(size)


def _write(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(content)


def download(name: str) -> bytes:
    """One of the site's files. It blocks, so that an import statement can wait for it."""
    import tabtrain_host

    from tabtrain.errors import TabtrainError

    found = tabtrain_host.downloadNow(name)
    if found is None:
        raise TabtrainError(
            f"{os.path.basename(name)} could not be downloaded. Reconnect and run it again, or "
            "reload the page."
        )
    content: bytes = found.to_bytes()
    return content


def _open_bundle(name: str) -> None:
    bundle = f"{_FOLDER}/{name}"
    if not os.path.exists(bundle):
        import zlib

        _write(bundle, zlib.decompress(download(name), _GZIP))
    with open(bundle, "rb") as file:
        index = marshal.loads(file.read(int.from_bytes(file.read(4), "little")))
        start = file.tell()
    for member, (offset, size) in index.items():
        path = f"{_ROOT}/{member}"
        _files[path] = bundle, start + offset, size
        if member.endswith((".pyc", ".so")):
            _modules[member.partition(".")[0].removesuffix("/__init__").replace("/", ".")] = path
        else:
            _write(path, _read(path))  # libraries open their data by path


def release(name: str) -> None:
    """Shrink a bundle to the modules that have not been imported, which gives memory back."""
    bundle, left = f"{_FOLDER}/{name}", f"{_FOLDER}/{name}.left"
    with open(left, "wb") as file:
        for module, path in list(_modules.items()):
            if _bundle_of[module] != name:
                continue
            if module in sys.modules:
                del _modules[module], _files[path]  # to import it anew downloads the bundle anew
                if path.endswith(".so"):
                    os.remove(path)
            else:
                content = _read(path)
                _files[path] = left, file.tell(), len(content)
                file.write(content)
    os.remove(bundle)


class _Loader(machinery.SourcelessFileLoader):
    def get_data(self, path: str) -> bytes:
        return _read(path) if path in _files else super().get_data(path)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: object = None, target: object = None
    ) -> machinery.ModuleSpec | None:
        if name not in _bundle_of:
            return None
        if name not in _modules:
            _open_bundle(_bundle_of[name])
        origin = _modules[name]
        if origin.endswith(".so"):
            _write(origin, _read(origin))
            spec = machinery.ModuleSpec(
                name, machinery.ExtensionFileLoader(name, origin), origin=origin
            )
        else:
            spec = machinery.ModuleSpec(name, _Loader(name, origin), origin=origin)
            if origin.endswith("/__init__.pyc"):
                spec.submodule_search_locations = [os.path.dirname(origin)]
        spec.has_location = True
        return spec


gc.disable()  # imports make no garbage; the page and the workers turn it on again
_open_bundle("app.bundle")
_bundle_of: dict[str, str] = marshal.loads(_read(f"{_ROOT}/bundle_of"))  # by module
sys.meta_path.insert(sys.meta_path.index(machinery.FrozenImporter) + 1, _Finder)
