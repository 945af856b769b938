"""pandas and matplotlib for the console, from Pyodide's distribution or a mirror of it."""

import io
import json
import re
import sys
import threading
import zipfile
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urljoin, urlsplit

import pooch

from tabtrain.builder.bundles import zipped
from tabtrain.builder.bytecode import COMPILER_VERSION, compiled
from tabtrain.downloads.cache import cached, digest
from tabtrain.downloads.parts import PARTS, Files, copy_file, download
from tabtrain.engine.assets import FOLDER
from tabtrain.errors import TabtrainError
from tabtrain.routes.console.messages import LIBRARIES, PACKAGES

_LOCK = "pyodide-lock.json"
_CONNECT_TIMEOUT = 5  # seconds for a server to answer at all
_READ_TIMEOUT = 15  # seconds, in mid-download
_UNSHIPPED = re.compile(r"^[^/]*\.(dist-info|data)/|/tests/|/conftest\.py$|\.(pyi|pyx|pxd|c|h)$|/$")
_NOTICE = re.compile(r"(?i)(\.dist-info/licenses/.*|/(licen[cs]e|copying)[^/]*)(?<!/)(?<!\.py)$")


@dataclass(frozen=True)
class Wheel:
    label: str
    file_name: str
    sha256: str
    needed_by: tuple[str, ...]


def _pinned(name: str) -> bytes:
    (content,) = PARTS["pyodide"].files(re.escape(name)).values()
    return content


def distribution_url() -> str:
    """Where the pinned Pyodide itself looks for its packages."""
    start = re.findall(r"(https://[^`$]*)\$\{\w+\}/full/", _pinned("pyodide.mjs").decode())[0]
    return f"{start}{PARTS['pyodide'].package.version}/full/"


def _is_url(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def _get(url: str, output: Any, owner: object = None) -> None:
    """A socket's timeout covers neither a look-up of the name nor a host's many addresses."""
    fetch = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_READ_TIMEOUT)
    answer = Future[object]()

    def probe() -> None:
        try:
            answer.set_result(fetch(url, None, None, check_only=True))
        except OSError as error:
            answer.set_exception(error)

    threading.Thread(target=probe, daemon=True).start()
    try:
        answer.result(_CONNECT_TIMEOUT)
    except OSError as error:  # of which TimeoutError is one
        raise OSError(f"{urlsplit(url).netloc} did not answer") from error
    fetch(url, output, owner)


def _mirror_lock(mirror: str) -> bytes:
    if not _is_url(mirror):
        return Path(mirror, _LOCK).read_bytes()
    lock = io.BytesIO()
    _get(f"{mirror.rstrip('/')}/{_LOCK}", lock)
    return lock.getvalue()


def _wheels(lock: dict[str, Any]) -> list[Wheel]:
    packages, needed_by = lock["packages"], defaultdict[str, list[str]](list)
    for library in LIBRARIES:
        pending = [library]
        while pending:
            name = re.sub(r"[-_.]+", "-", pending.pop()).lower()
            if name != "numpy" and library not in needed_by[name]:  # the site has its own numpy
                needed_by[name].append(library)
                pending += packages[name]["depends"]
    return [
        Wheel(f"{name} {entry['version']}", entry["file_name"], entry["sha256"], tuple(libraries))
        for name, libraries in sorted(needed_by.items())
        for entry in [packages[name]]
    ]


def locked_wheels(mirror: str | None) -> list[Wheel]:
    """The libraries and all that they depend on, by the mirror's lock file or else Pyodide's."""
    pinned = json.loads(_pinned(_LOCK))
    if mirror is None:
        return _wheels(pinned)
    try:
        lock = json.loads(_mirror_lock(mirror))
        abi, wheels = lock["info"]["abi_version"], _wheels(lock)
    except (OSError, ValueError, KeyError, TypeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise TabtrainError(
            f"Cannot use the {_LOCK} in {mirror}: {reason}. Give --packages-from a folder or URL "
            "that holds this file and the wheels that it lists."
        ) from None
    if abi != pinned["info"]["abi_version"]:
        raise TabtrainError(
            f"The packages in {mirror} are built for Pyodide's ABI {abi}, not "
            f"{pinned['info']['abi_version']}. Use a mirror of {PARTS['pyodide'].label}."
        )
    return wheels


def _fetch(wheel: Wheel, source: str) -> Path:
    name = PurePosixPath(wheel.file_name).name
    if _is_url(source):
        url = urljoin(f"{source.rstrip('/')}/", wheel.file_name)
        return download(wheel.label, url, wheel.sha256, name, _get)
    return download(wheel.label, str(Path(source, name)), wheel.sha256, name, copy_file)


def _bundle(archive: zipfile.ZipFile, members: list[str]) -> bytes:
    # Compiled under their final paths, by which the libraries tell their frames from a user's.
    home = f"{FOLDER.as_posix()}/{PACKAGES}"
    files = compiled({home + name: archive.read(name) for name in members}).files
    return zipped({name.removeprefix(home): content for name, content in files.items()})


def package_files(mirror: str | None) -> Files:
    """A zip file for each top-level module, and everyone's licences."""
    files, notices = {}, []
    source = mirror or distribution_url()
    version = digest([Path(__file__).read_bytes(), COMPILER_VERSION])
    for wheel in locked_wheels(mirror or None):
        with zipfile.ZipFile(_fetch(wheel, source)) as archive:
            modules = defaultdict(list)
            notices.append(f"{'=' * 80}\n{wheel.label}")
            for name in archive.namelist():
                if _NOTICE.search(name):
                    notices.append(archive.read(name).decode(errors="replace"))
                if not _UNSHIPPED.search(name):
                    modules[name.partition("/")[0].partition(".")[0]].append(name)
            for module, members in modules.items():
                files[f"{PACKAGES}{'-'.join(wheel.needed_by)}/{module}.zip"] = cached(
                    f"{module}.zip", [version, wheel.sha256], partial(_bundle, archive, members)
                )
    return files | {f"{PACKAGES}licences.txt": "\n\n".join(notices).encode("utf-8-sig")}


def libraries_needing(asset: str) -> list[str]:
    folder = asset.removeprefix(PACKAGES).rpartition("/")[0]
    return folder.split("-") if folder else []


@dataclass(frozen=True)
class Packages:
    mirror: str | None  # None is Pyodide's distribution
    required: bool

    def files(self) -> Files:
        try:
            return package_files(self.mirror)
        except TabtrainError as error:
            if self.required:
                raise
            print(f"The site is built without pandas and matplotlib. {error}", file=sys.stderr)
            return {}
