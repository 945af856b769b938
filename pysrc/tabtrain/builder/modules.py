"""Every module that the browser can import, compiled, and what each imports in turn."""

import io
import pickle
import re
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import tabtrain
from tabtrain.builder.bytecode import COMPILER_VERSION, Compiled, compiled
from tabtrain.builder.simd import simd_module
from tabtrain.downloads.cache import cached
from tabtrain.downloads.parts import PARTS, Files, Part

STANDARD, OWN = "stdlib", "tabtrain"  # two origins; the others are the names of wheels
_PACKAGE = Path(tabtrain.__file__).parent
_DESKTOP_ONLY = re.compile(
    r"tabtrain/(builder|bundled|cli|downloads|gpu/native|parallel/processes|pictures/\w+_packing"
    r"|__main__)\b"
)
_UNSHIPPED = (
    r"\.dist-info/|/tests/|_tests\.|/_examples/|/f2py/|/_pyinstaller/|conftest"
    r"|numpy/.*/(include|lib)/|\.(pyi|pyx|pxd|typed|c|h|a|md)$"
)


def _module_name(path: str) -> str:
    return path.partition(".")[0].removesuffix("/__init__").replace("/", ".")


def _standard_library() -> Files:
    (content,) = PARTS["pyodide"].files("python_stdlib.zip").values()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def _pyscript() -> Files:
    """PyScript would otherwise compile its own package at every start."""
    files = PARTS["pyscript"].files(r"src/stdlib/pyscript/.*\.py")
    return {name.removeprefix("src/stdlib/"): text for name, text in files.items()}


def _wheel(part: Part) -> Files:
    files = part.files(f"(?!.*({_UNSHIPPED})).*")
    # The importer has no namespace packages, so every folder of modules becomes a plain one.
    folders = {folder for name in files if name.endswith(".py") for folder in Path(name).parents}
    return {f"{each.as_posix()}/__init__.py": b"" for each in folders if each.name} | files


def own_sources() -> Files:
    paths = {path.relative_to(_PACKAGE.parent).as_posix(): path for path in _PACKAGE.rglob("*.py")}
    names = sorted(name for name in paths if not _DESKTOP_ONLY.match(name))
    return {name: paths[name].read_bytes() for name in names}


def compiled_cached(inputs: Iterable[bytes | str], collect: Callable[[], Files]) -> Compiled:
    key = [COMPILER_VERSION, Path(__file__).read_bytes(), *inputs]
    found: Compiled = pickle.loads(
        cached("modules.pickle", key, lambda: pickle.dumps(compiled(collect())))
    )
    return found


class Modules:
    def __init__(self) -> None:
        self.files: Files = {}
        self.origins: dict[str, str] = {}  # by path
        self.paths: dict[str, str] = {}  # by module
        self._imports: dict[str, list[str]] = {}  # by path

        self._add(STANDARD, compiled_cached([PARTS["pyodide"].sha256], _standard_library))
        self._add(STANDARD, compiled_cached([PARTS["pyscript"].sha256], _pyscript))
        for name, part in PARTS.items():
            if part.shipped and part.package.type == "pypi":
                self._add(name, compiled_cached([part.sha256], partial(_wheel, part)))
        self._add("numpy", Compiled({"tabtrain_simd.so": simd_module()}, {}))
        sources = own_sources()
        self._add(OWN, compiled_cached([*sources, *sources.values()], lambda: sources))

    def _add(self, origin: str, more: Compiled) -> None:
        self.files |= more.files
        self._imports |= more.imports
        self.origins |= dict.fromkeys(more.files, origin)
        self.paths |= {_module_name(p): p for p in more.files if p.endswith((".pyc", ".so"))}

    def within(self, *packages: str) -> list[str]:
        """The packages, and all the modules in them."""
        prefixes = tuple(f"{package}." for package in packages)
        return [name for name in self.paths if f"{name}.".startswith(prefixes)]

    def import_closure(self, modules: Iterable[str]) -> set[str]:
        """The paths that importing these modules reads. Imports in functions are not followed."""
        pending, seen = list(modules), {""}
        while pending:
            name = pending.pop()
            if name not in seen:
                seen.add(name)
                pending.append(name.rpartition(".")[0])
                pending += self._imports.get(self.paths.get(name, ""), ())
        return {self.paths[name] for name in seen if name in self.paths}
