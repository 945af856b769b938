"""A per-user folder of downloads and of results that are slow to make."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import pooch


def cache_folder() -> Path:
    folder = Path(os.environ.get("TABTRAIN_CACHE") or pooch.os_cache("tabtrain"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(pieces: Iterable[bytes | str]) -> str:
    whole = hashlib.sha256()
    for piece in pieces:
        whole.update(hashlib.sha256(piece.encode() if isinstance(piece, str) else piece).digest())
    return whole.hexdigest()


def cached(name: str, inputs: Iterable[bytes | str], make: Callable[[], bytes]) -> bytes:
    """make(), unless it has already been run on the same inputs."""
    path = cache_folder() / f"{digest(inputs)[:24]}-{name}"
    if not path.exists():
        content = make()
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(content)
        Path(partial.name).replace(path)
    return path.read_bytes()
