"""Downloading, verifying and unpacking the pinned parts."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pooch
from packageurl import PackageURL
from packageurl.contrib.purl2url import get_download_url

from tabtrain.downloads.cache import cache_folder
from tabtrain.errors import TabtrainError

Files = dict[str, bytes]
Downloader = Callable[[str, str, object], None]

PYTHON_RELEASE = "3.14.2"  # the one inside the pinned Pyodide
PYTHON_VERSION = PYTHON_RELEASE.rpartition(".")[0]
_WHEEL_PLATFORM = "pyemscripten_2026_0_wasm32"


def download(
    label: str, url: str, sha256: str, file_name: str, downloader: Downloader | None = None
) -> Path:
    """A verified file from the cache, fetched first if it is missing or damaged."""
    pooch.get_logger().setLevel("WARNING")
    fetch = downloader or pooch.HTTPDownloader(progressbar=True, timeout=60)

    def announce_and_fetch(url: str, output: str, owner: object) -> None:
        print(f"Downloading {label}", file=sys.stderr)
        fetch(url, output, owner)

    name = f"{sha256[:12]}-{file_name}"
    try:
        return Path(pooch.retrieve(url, sha256, name, cache_folder(), None, announce_and_fetch))
    except OSError as error:
        raise TabtrainError(
            f"Could not download {label}: {error}. Check the connection and build again."
        ) from None
    except ValueError:
        raise TabtrainError(
            f"The download of {label} does not have its pinned hash, {sha256}. "
            "It was discarded. Check the registry or mirror that serves it."
        ) from None


def _pip_download(requirement: str, output: str, owner: object) -> None:
    """Through pip, which knows the user's index, credentials and certificates."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", requirement, "--dest", folder]
        command += ["--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
        command += ["--platform", _WHEEL_PLATFORM, "--python-version", PYTHON_VERSION]
        pip = subprocess.run(command, stdout=sys.__stderr__, stderr=subprocess.PIPE, text=True)
        if pip.returncode:
            raise OSError(pip.stderr.strip().rpartition("\n")[2])
        shutil.move(next(Path(folder).iterdir()), output)


def _npm_url(purl: str) -> str:
    url: str = get_download_url(purl)  # type: ignore[no-untyped-call]
    settings = Path.home() / ".npmrc"
    line = settings.is_file() and re.search(r"(?m)^registry\s*=\s*(\S+)", settings.read_text())
    registry = os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY")  # noqa: SIM112
    registry = registry or (line[1] if line else None)
    return registry.rstrip("/") + urlsplit(url).path if registry else url


@dataclass(frozen=True)
class Part:
    purl: str
    sha256: str
    notice: str = "Its licence follows."
    shipped: bool = True
    only: str = ".*"
    """A pattern for the files that are taken from a wheel, beside its licence."""
    only_for: Sequence[str] = ()
    """The extras that alone need a wheel. A first visit does not save it for offline use."""

    @property
    def package(self) -> PackageURL:
        return PackageURL.from_string(self.purl)

    @property
    def label(self) -> str:
        package = self.package
        return f"{'/'.join(filter(None, (package.namespace, package.name)))} {package.version}"

    def path(self) -> Path:
        name, version = self.package.name, self.package.version
        if self.package.type == "npm":
            return download(self.label, _npm_url(self.purl), self.sha256, f"{name}.tgz")
        return download(self.label, f"{name}=={version}", self.sha256, f"{name}.whl", _pip_download)

    def files(self, pattern: str = ".*") -> Files:
        """The files whose whole path inside the package matches a regular expression."""
        wanted = re.compile(pattern).fullmatch
        if self.package.type == "pypi":
            with zipfile.ZipFile(self.path()) as wheel:
                names = [name for name in wheel.namelist() if not name.endswith("/")]
                taken = re.compile(rf"{self.only}|.*\.dist-info/.*").fullmatch
                return {name: wheel.read(name) for name in names if wanted(name) and taken(name)}
        files = {}
        with tarfile.open(self.path()) as archive:
            for member in archive:
                name = member.name.partition("/")[2]
                if wanted(name) and (content := archive.extractfile(member)):
                    files[name] = content.read()
        return files

    def licence(self) -> str:
        texts = self.files(r"(?i)(.*\.dist-info/.*)?(licen[cs]e|copying)[^/]*").values()
        return "\n\n".join([self.label, self.notice, *(text.decode() for text in texts)])


PARTS = {
    name: Part(**pin)
    for name, pin in tomllib.loads(Path(__file__).with_name("parts.toml").read_text()).items()
}
