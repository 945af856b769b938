"""The archives that the browser's interpreters import from."""

import gzip
import io
import marshal
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import tabtrain
from tabtrain.builder.bytecode import compiled
from tabtrain.builder.cache import cached
from tabtrain.builder.parts import PARTS, Files
from tabtrain.builder.simd import simd_module
from tabtrain.exports.python import SOURCES

PACKAGE = Path(tabtrain.__file__).parent
_STARTUP_MODULES = Path(__file__).with_name("startup_modules.txt").read_text()
_IMPORTER = Path(__file__).with_name("sitecustomize.py").read_bytes()
_READERS = ("beautifulsoup4", "soupsieve", "typing-extensions", "python-calamine")
_NO_CLUTTER = r"(?!.*(/tests/|_tests\.|/_examples/|/f2py/|/_pyinstaller/|conftest)).*\.(py|so)"
# What Tabtrain itself never imports. Only the console loads these.
_STANDARD_EXTRAS = (
    r"(_pydecimal|_pyio|_pyrepl|argparse|bdb|dbm|doctest|ftplib|http|imaplib|mailbox"
    r"|multiprocessing|optparse|pdb|pickletools|pydoc\w*|smtplib|tarfile|unittest|wsgiref|xmlrpc)\b"
)
_NUMPY_EXTRAS = r"numpy/(random|fft|polynomial|testing|matlib|ctypeslib|char|core)\b"


def zipped(files: Files) -> bytes:
    """Undated, so that equal files give equal bytes and stay in visitors' caches."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def bundled(files: Files) -> bytes:
    """The format that sitecustomize.py reads, gzipped whole for the browser to unpack natively."""
    index, offset = {}, 0
    for name, content in sorted(files.items()):
        index[name] = offset, len(content)
        offset += len(content)
    header = marshal.dumps(index, 2)
    pieces = [len(header).to_bytes(4, "little"), header, *(files[name] for name in index)]
    return gzip.compress(b"".join(pieces), mtime=0)


def _bundle(name: str, inputs: list[str | bytes], collect: Callable[[], Files]) -> Files:
    pack = zipped if name.endswith(".zip") else bundled
    return {name: cached(name, [Path(__file__).read_bytes(), *inputs], lambda: pack(collect()))}


def _standard_library(share: Literal["startup", "zip", "extras"]) -> Files:
    (content,) = PARTS["pyodide"].files("python_stdlib.zip").values()
    lines = (line for line in _STARTUP_MODULES.splitlines() if not line.startswith("#"))
    wanted = {module for line in lines for module in line.split()}

    def share_of(name: str) -> str:
        module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        if name.endswith(".py") and wanted & {module, f"{module.partition('.')[0]}.*"}:
            return "startup"
        return "extras" if re.match(_STANDARD_EXTRAS, name) else "zip"

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if share_of(name) == share}


def _library_zip() -> Files:
    """Source, which is smaller, but for the modules that come before the bundles' importer."""
    files = _standard_library("zip") | {"sitecustomize.py": _IMPORTER}
    first = [
        "sitecustomize.py",
        *(f"encodings/{name}.py" for name in ("__init__", "aliases", "utf_8")),
    ]
    early = compiled({name: files.pop(name) for name in first})
    return files | early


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
    library = PARTS["pyodide"].sha256, _STARTUP_MODULES
    return (
        _bundle("stdlib.zip", [*library, _IMPORTER], _library_zip)
        | _bundle("stdlib.bundle", [*library], lambda: compiled(_standard_library("startup")))
        | _bundle(
            "app.bundle",
            [PARTS["pyscript"].sha256, *sources, *sources.values()],
            lambda: _application(sources),
        )
        | _bundle(
            "numpy.bundle",
            [numpy.sha256, kernel],
            lambda: (
                compiled(numpy.files(f"(?!{_NUMPY_EXTRAS}){_NO_CLUTTER}"))
                | {"tabtrain_simd.so": kernel}
            ),
        )
        | _bundle(
            "extras.bundle",
            [numpy.sha256, *library],
            lambda: compiled(
                numpy.files(f"(?={_NUMPY_EXTRAS}){_NO_CLUTTER}") | _standard_library("extras")
            ),
        )
        | _bundle(
            "readers.bundle",
            [PARTS[name].sha256 for name in _READERS],
            lambda: compiled(
                {k: v for name in _READERS for k, v in PARTS[name].files(_NO_CLUTTER).items()}
            ),
        )
    )
