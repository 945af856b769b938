"""The zip files that the browser's interpreters import from."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import tabtrain
from tabtrain.builder.bytecode import compiled
from tabtrain.builder.cache import cached
from tabtrain.builder.parts import PARTS, Files
from tabtrain.builder.simd import simd_module
from tabtrain.tables.exports.python import SOURCES

PACKAGE = Path(tabtrain.__file__).parent
_STARTUP_MODULES = Path(__file__).with_name("startup_modules.txt").read_text()
_READERS = ("beautifulsoup4", "soupsieve", "typing-extensions", "python-calamine")
_NO_CLUTTER = r"(?!.*(/tests/|_tests\.|/_examples/|/f2py/|/_pyinstaller/|conftest)).*\.(py|so)"
# Subpackages that Tabtrain never imports. Only the console loads them.
_NUMPY_EXTRAS = r"numpy/(random|fft|polynomial|testing|matlib|ctypeslib|char|core)\b"


def zipped(files: Files) -> bytes:
    """Undated, so that equal files give equal bytes and stay in visitors' caches."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def _bundle(name: str, inputs: list[str | bytes], collect: Callable[[], Files]) -> Files:
    return {name: cached(name, [Path(__file__).read_bytes(), *inputs], lambda: zipped(collect()))}


def _standard_library() -> Files:
    """Bytecode for what start-up imports. The rest stays source, which is smaller."""
    (content,) = PARTS["pyodide"].files("python_stdlib.zip").values()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    wanted = {line for line in _STARTUP_MODULES.splitlines() if not line.startswith("#")}
    wanted = {module for line in wanted for module in line.split()}

    def starts_up(name: str) -> bool:
        module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        return module in wanted or f"{module.partition('.')[0]}.*" in wanted

    return files | compiled({name: files.pop(name) for name in list(files) if starts_up(name)})


def _own_sources() -> Files:
    return {
        name: path.read_bytes()
        for path in sorted(PACKAGE.rglob("*.py"))
        if not re.match(
            r"tabtrain/(builder|bundled|cli|__main__)\b",
            name := path.relative_to(PACKAGE.parent).as_posix(),
        )
    }


def _application(sources: Files) -> Files:
    # PyScript would otherwise compile its own package at every start.
    pyscript = PARTS["pyscript"].files(r"src/stdlib/pyscript/.*\.py")
    pyscript = {name.removeprefix("src/stdlib/"): text for name, text in pyscript.items()}
    # The standalone predictor is assembled from these.
    readable = {f"tabtrain/{name}": sources[f"tabtrain/{name}"] for name in SOURCES}
    return readable | compiled(sources | pyscript)


def python_bundles() -> Files:
    numpy, sources, kernel = PARTS["numpy"], _own_sources(), simd_module()
    return (
        _bundle("stdlib.zip", [PARTS["pyodide"].sha256, _STARTUP_MODULES], _standard_library)
        | _bundle(
            "app.zip",
            [PARTS["pyscript"].sha256, *sources, *sources.values()],
            lambda: _application(sources),
        )
        | _bundle(
            "numpy.zip",
            [numpy.sha256, kernel],
            lambda: (
                compiled(numpy.files(f"(?!{_NUMPY_EXTRAS}){_NO_CLUTTER}"))
                | {"tabtrain_simd.so": kernel}
            ),
        )
        | _bundle(
            "numpy-extras.zip",
            [numpy.sha256],
            lambda: compiled(numpy.files(f"(?={_NUMPY_EXTRAS}){_NO_CLUTTER}")),
        )
        | _bundle(
            "readers.zip",
            [PARTS[name].sha256 for name in _READERS],
            lambda: compiled(
                {k: v for name in _READERS for k, v in PARTS[name].files(_NO_CLUTTER).items()}
            ),
        )
    )
