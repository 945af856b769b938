"""Putting a site in its folder. Only what an earlier build wrote is ever replaced or deleted.

The first line of sw.js lists each file of its build, with a hash.
"""

import contextlib
import json
import tempfile
from pathlib import Path
from urllib.parse import unquote

from tabtrain.builder.assets import integrity
from tabtrain.downloads.parts import Files
from tabtrain.errors import Option, TabtrainError

WORKER = "sw.js"
_OPENING, _CLOSING = b"const SITE = ", b";\n"
_BEFORE_A_FIRST_BUILD = {"models", "notebooks", "CNAME", ".git", ".DS_Store"}


def service_worker(site: dict[str, object], script: bytes) -> bytes:
    return _OPENING + json.dumps(site | {"script": integrity(script)}).encode() + _CLOSING + script


def _recorded(folder: Path) -> dict[str, str]:
    """The hash of each file that the last build wrote, by path. Empty if there was no build."""
    try:
        worker = (folder / WORKER).read_bytes()
        listing, _, script = worker.partition(_CLOSING)
        site = json.loads(listing.removeprefix(_OPENING))
        hashes = {unquote(url): file["integrity"] for url, file in site["files"].items()}
        hashes |= {name: hashes[unquote(url)] for name, url in site["copies"].items()}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    with contextlib.suppress(OSError, ValueError, KeyError):
        manual = json.loads((folder / site["manual"]).read_bytes())
        hashes |= {name: integrity(text.encode()) for name, text in manual.items()}
    if site.get("script", integrity(script)) == integrity(script):
        hashes[WORKER] = integrity(worker)
    return hashes | dict(site.get("models", {}))


def check_folder(folder: Path) -> None:
    """Whatever is in the folder gets served and uploaded with the site."""
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if present - _BEFORE_A_FIRST_BUILD and not _recorded(folder):
        raise TabtrainError(
            f"{folder} holds files that are not a Tabtrain site. Choose another folder",
            Option("out"),
            ", or build among them and replace any of the same name",
            Option("force"),
            ".",
        )


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def write_site(folder: Path, files: Files, force: bool) -> None:
    """The folder's site works at every moment: assets come first, and old ones go last."""
    ours = {
        name
        for name, recorded in _recorded(folder).items()
        if (content := _content(folder / name)) is not None and integrity(content) == recorded
    }
    changed = [name for name, content in files.items() if _content(folder / name) != content]
    others = [name for name in changed if name not in ours and (folder / name).exists()]
    if others and not force:
        raise TabtrainError(
            f"A build would replace files in {folder} that no build wrote, or that were edited "
            f"since: {', '.join(others)}. Move them, or let it replace them",
            Option("force"),
            ".",
        )
    folder.mkdir(parents=True, exist_ok=True)
    changed.sort(key=lambda name: (not name.startswith("assets/"), name == WORKER))
    with tempfile.TemporaryDirectory(prefix=".dist-", dir=folder) as staging:
        for number, name in enumerate(changed):
            Path(staging, str(number)).write_bytes(files[name])
        for number, name in enumerate(changed):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, str(number)).replace(folder / name)
    for path in [*folder.glob("assets/**/*"), *folder.glob("models/*"), *folder.glob("manual/*")]:
        name = path.relative_to(folder).as_posix()
        if name in ours and name not in files:
            _delete(path)


def _delete(file: Path) -> None:
    file.unlink()
    with contextlib.suppress(OSError):  # which the first folder that is not empty raises
        for parent in file.parents:
            parent.rmdir()
