"""Loading the site's files into a worker: data to read, and zip bundles to import from."""

import sys
import zipimport
from collections.abc import Awaitable, Callable, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path
from typing import Any

from tabtrain.errors import TabtrainError

FOLDER = Path("/bundles")
FetchAsset = Callable[[str], Awaitable[Any]]

# zipimport cannot load extension modules, so they are listed here and unpacked when imported.
_extensions: dict[str, tuple[zipimport.zipimporter, str]] = {}


class _ExtensionFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in _extensions:
            return None
        bundle, member = _extensions[name]
        file = FOLDER / f"{name}.so"
        file.write_bytes(bundle.get_data(member))
        spec = ModuleSpec(name, ExtensionFileLoader(name, str(file)), origin=str(file))
        spec.has_location = True
        return spec


def _list_extensions(archive: str) -> None:
    bundle = zipimport.zipimporter(archive)
    members: dict[str, object] = bundle._get_files()  # type: ignore[attr-defined]
    for member in members:
        if member.endswith(".so"):
            _extensions[member.partition(".")[0].replace("/", ".")] = bundle, member


def find_extensions_in_bundles() -> None:
    for entry in sys.path:
        if entry.startswith(str(FOLDER)):
            _list_extensions(entry)
    sys.meta_path.insert(0, _ExtensionFinder)


def is_loaded(name: str) -> bool:
    return (FOLDER / name).exists()


def install(name: str, content: bytes) -> None:
    """Put a file at /bundles/NAME and, if it is a zip file, make it importable."""
    file = FOLDER / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    if file.suffix == ".zip":
        sys.path.append(str(file))
        _list_extensions(str(file))
        if name.startswith("numpy"):  # more subpackages of one that is already imported
            sys.modules["numpy"].__path__.append(f"{file}/numpy")


async def load(names: Sequence[str], fetch_asset: FetchAsset) -> None:
    """Download and install the files that are not here yet."""
    for name in names:
        if is_loaded(name):
            continue
        try:
            content = await fetch_asset(name)
        except Exception as error:  # whatever JavaScript threw
            raise TabtrainError(
                f"{str(error).removeprefix('Error: ')}. Reconnect and try again, or reload the "
                "page."
            ) from None
        install(name, content.to_bytes())
