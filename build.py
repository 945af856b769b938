#!/usr/bin/env python3
"""Sets up Tabtrain's own environment, then runs a command in it.

python3 build.py            write the site to dist/
python3 build.py serve      build it and serve it
python3 build.py test       run ruff, mypy and the tests
python3 build.py bench      compare its speed and quality with other libraries'
python3 build.py soak       train for ten minutes and watch the memory

Each command takes --help.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TOOLS = {"test": "tests.run", "bench": "tests.bench", "soak": "tests.soak"}
EXTRAS = {"test": ("test",), "bench": ("test", "bench"), "soak": ("test",)}
OLDEST_PYTHON = (3, 11)


def set_up(extras: tuple[str, ...]) -> None:
    """Install the project, unless this pyproject.toml is already installed from this folder."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [ENVIRONMENT / f"{name}.stamp" for name in ("site", *extras)]
    if all(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    print("Setting up the environment in .venv", file=sys.stderr)
    if subprocess.call([sys.executable, "-m", "venv", str(ENVIRONMENT)]):
        sys.exit("Could not create .venv. On Debian and Ubuntu, install python3-venv.")
    project = f".[{','.join(extras)}]" if extras else "."
    install = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]
    if subprocess.call([*install, "-e", project], cwd=ROOT, stdout=sys.stderr):
        sys.exit("Could not install Tabtrain's dependencies. pip's message is above.")
    for stamp in stamps:
        stamp.write_text(wanted)


def main() -> None:
    if sys.version_info[:2] < OLDEST_PYTHON:
        sys.exit("Tabtrain needs Python 3.11 or later.")
    arguments = sys.argv[1:]
    if arguments in (["-h"], ["--help"]):
        print(__doc__)
        return
    name = arguments.pop(0) if arguments and not arguments[0].startswith("-") else "build"
    set_up(EXTRAS.get(name, ()))
    if name in TOOLS:
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", TOOLS[name], *arguments]
    else:
        default = ["--out", str(ROOT / "dist")] if name in ("build", "serve") else []
        command = [str(PYTHON), "-m", "tabtrain", name, *default, *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
