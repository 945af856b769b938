"""Compiling Python for the browser ahead of time, which is most of a quick start."""

import asyncio
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tabtrain.downloads.cache import cache_folder, digest
from tabtrain.downloads.parts import PYTHON_RELEASE, PYTHON_VERSION, Files
from tabtrain.errors import TabtrainError

_COMPILER = Path(__file__).with_name("compiler.py")
# Bytecode ships without its source, so no traceback could underline a line's columns.
_FLAGS = ("-I", "-W", "ignore", "-X", "no_debug_ranges")
# Whatever is made from bytecode is made again when any of these changes.
COMPILER_VERSION = digest([PYTHON_RELEASE, *_FLAGS, _COMPILER.read_bytes()])


@dataclass(frozen=True)
class Compiled:
    files: Files  # with each .py replaced by its .pyc
    imports: dict[str, list[str]]  # by .pyc: what importing it imports, leaving out its functions


async def _install(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"python =={PYTHON_RELEASE} *_cp{PYTHON_VERSION.replace('.', '')}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


@cache
def browser_python() -> Path:
    """A native interpreter of the browser's version, since bytecode differs between versions."""
    prefix = cache_folder() / f"python-{PYTHON_RELEASE}"
    installed = prefix / "installed"
    if not installed.exists():
        print(f"Downloading Python {PYTHON_RELEASE}, to compile bytecode", file=sys.stderr)
        try:
            with ThreadPoolExecutor() as pool:  # this thread may have an event loop already
                pool.submit(asyncio.run, _install(prefix)).result()
        except Exception as error:  # rattler's errors share no narrower base
            raise TabtrainError(
                f"Could not download python {PYTHON_RELEASE} from conda-forge: "
                f"{' '.join(str(error).split())}. Check the connection and build again."
            ) from None
        installed.touch()
    return prefix / ("python.exe" if sys.platform == "win32" else "bin/python")


def compiled(files: Files) -> Compiled:
    sources = {name: content for name, content in files.items() if name.endswith(".py")}
    others = {name: content for name, content in files.items() if name not in sources}
    command = [str(browser_python()), *_FLAGS, str(_COMPILER)]
    run = subprocess.run(command, input=pickle.dumps(sources), stdout=subprocess.PIPE, check=True)
    results = pickle.loads(run.stdout).items()
    return Compiled(
        others | {f"{name}c": bytecode for name, (bytecode, _) in results},
        {f"{name}c": imports for name, (_, imports) in results},
    )


def python_licence() -> str:
    browser_python()
    prefix = cache_folder() / f"python-{PYTHON_RELEASE}"
    places = (prefix / "LICENSE_PYTHON.txt", prefix / f"lib/python{PYTHON_VERSION}/LICENSE.txt")
    return next(place for place in places if place.exists()).read_text(encoding="utf-8")
