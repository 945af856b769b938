"""Compiling Python for the browser ahead of time, which is most of a quick start."""

import asyncio
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from tabtrain.builder.cache import cache_folder
from tabtrain.builder.parts import PYTHON_VERSION, Files
from tabtrain.errors import TabtrainError

# Runs in the other interpreter. The flag 1 marks bytecode that is never checked against a source.
_COMPILE = """
import importlib.util, marshal, pickle, sys
header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
sources = pickle.load(sys.stdin.buffer)
compiled = {name + "c": header + marshal.dumps(compile(source, name, "exec", dont_inherit=True))
            for name, source in sources.items()}
pickle.dump(compiled, sys.stdout.buffer, protocol=4)
"""


async def _install(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"python {PYTHON_VERSION}.* *_cp{PYTHON_VERSION.replace('.', '')}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


@cache
def browser_python() -> Path:
    """A native interpreter of the browser's version, since bytecode differs between versions."""
    prefix = cache_folder() / f"python-{PYTHON_VERSION}"
    installed = prefix / "installed"
    if not installed.exists():
        print(f"Downloading Python {PYTHON_VERSION}, to compile bytecode", file=sys.stderr)
        try:
            with ThreadPoolExecutor() as pool:  # this thread may have an event loop already
                pool.submit(asyncio.run, _install(prefix)).result()
        except Exception as error:  # rattler's errors share no narrower base
            raise TabtrainError(
                f"Could not download python {PYTHON_VERSION} from conda-forge: "
                f"{' '.join(str(error).split())}. Check the connection and build again."
            ) from None
        installed.touch()
    return prefix / ("python.exe" if sys.platform == "win32" else "bin/python")


def _run(program: str, given: bytes = b"") -> bytes:
    command = [str(browser_python()), "-I", "-W", "ignore", "-c", program]
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def compiled(files: Files) -> Files:
    """The files, with each .py replaced by its .pyc."""
    sources = {name: content for name, content in files.items() if name.endswith(".py")}
    others = {name: content for name, content in files.items() if name not in sources}
    bytecode: Files = pickle.loads(_run(_COMPILE, pickle.dumps(sources)))
    return others | bytecode


def python_licence() -> str:
    browser_python()
    prefix = cache_folder() / f"python-{PYTHON_VERSION}"
    places = (prefix / "LICENSE_PYTHON.txt", prefix / f"lib/python{PYTHON_VERSION}/LICENSE.txt")
    return next(place for place in places if place.exists()).read_text(encoding="utf-8")
