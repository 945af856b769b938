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
_HUB = "https://huggingface.co"
_LOCAL = "TABTRAIN_FILES_FROM"
_RETRIES = 2  # after 1 and 2 seconds: enough for a dropped connection, and soon over with none


def _local_copy(place: Path, sha256: str, suffix: str) -> Path | None:
    """The user's own copy of a pinned file. Its hash tells it, since many share one name."""
    for file in sorted(place.glob(f"*{suffix}")) if place.is_dir() else [place]:
        if file.is_file() and pooch.file_hash(str(file)) == sha256:
            return file
    return None


def copy_file(source: str, output: str, owner: object) -> None:
    shutil.copyfile(source, output)


def download(
    label: str, url: str, sha256: str, file_name: str, downloader: Downloader | None = None
) -> Path:
    """A verified file from the cache, fetched first if it is missing or damaged.

    A `downloader` has its own way with failures, so it is called once.
    """
    pooch.get_logger().setLevel("WARNING")
    fetch = downloader or pooch.HTTPDownloader(progressbar=True, timeout=60)
    place = Path(os.environ[_LOCAL]).expanduser() if os.environ.get(_LOCAL) else None
    if place and not place.exists():
        raise TabtrainError(f"{_LOCAL} names {place}, which does not exist.")

    def copy_or_fetch(url: str, output: str, owner: object) -> None:
        if place and (local := _local_copy(place, sha256, Path(file_name).suffix)):
            copy_file(str(local), output, owner)
        else:
            print(f"Downloading {label}", file=sys.stderr)
            fetch(url, output, owner)

    name, retries = f"{sha256[:12]}-{file_name}", 0 if downloader else _RETRIES
    cache = pooch.Pooch(cache_folder(), "", {name: sha256}, {name: url}, retries)
    try:
        return Path(cache.fetch(name, downloader=copy_or_fetch))
    except OSError as error:
        remedy = f"set {_LOCAL} to a copy of the file"
        if place:
            remedy = f"correct {_LOCAL}: {place} has no file with its SHA-256, {sha256}"
        raise TabtrainError(
            f"Could not download {label}: {error}. Check the connection and try again, or {remedy}."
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

    def _hub_url(self, hub: str) -> str:
        each = self.package
        return f"{hub}/{each.namespace}/{each.name}/resolve/{each.version}/{each.subpath}"

    @property
    def credit(self) -> str:
        """Of pretrained weights: their makers, their terms and their source."""
        return f"{self.notice} Source: {self._hub_url(_HUB)}"

    def path(self) -> Path:
        name, version = self.package.name, self.package.version
        if self.package.type == "huggingface":
            url = self._hub_url((os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/"))
            return download(name, url, self.sha256, url.rpartition("/")[2])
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
        if self.package.type == "huggingface":  # a file of weights holds no licence
            return f"{self.label}\n\n{self.credit}"
        texts = self.files(r"(?i)(.*\.dist-info/.*)?(licen[cs]e|copying)[^/]*").values()
        return "\n\n".join([self.label, self.notice, *(text.decode() for text in texts)])


PARTS = {
    name: Part(**pin)
    for name, pin in tomllib.loads(Path(__file__).with_name("parts.toml").read_text()).items()
}
