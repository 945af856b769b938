"""Reading and writing paths, with errors that a user can act on."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from tabtrain.errors import TabtrainError

PathLike = str | os.PathLike[str]


def read_file(path: PathLike, check_size: Callable[[int], None], most: int) -> bytes:
    """check_size refuses more than `most` bytes."""
    try:
        with Path(path).open("rb") as file:
            check_size(size := os.fstat(file.fileno()).st_size)
            data = file.read() if size else file.read(most + 1)  # a pipe has no size to ask for
    except OSError as error:
        raise TabtrainError(
            f"Cannot read {os.fspath(path)[:200]!r}: {error.strerror}. Check the path."
        ) from None
    check_size(len(data))
    return data


def write_file(path: PathLike, chunks: Iterable[bytes]) -> None:
    """Write the whole file or, on any failure, leave what was there before."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            with target.open("wb") as file:
                file.writelines(chunks)
        else:
            _replace(target.resolve(), chunks)
    except OSError as error:
        raise TabtrainError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. Free some space or choose "
            "another path."
        ) from None


def _replace(target: Path, chunks: Iterable[bytes]) -> None:
    draft = target.with_name(f".tabtrain-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
