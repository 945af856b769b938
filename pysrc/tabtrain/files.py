"""Reading and writing paths, with errors that a user can act on."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from tabtrain.errors import Option, TabtrainError

PathLike = str | os.PathLike[str]
_SIGNATURE_BYTES = 2**20  # enough for the header of the widest table


@dataclass(frozen=True)
class FileType:
    """What one command or method writes, and so may replace."""

    name: str
    holds: Callable[[Path], bool]

    @staticmethod
    def starting(name: str, signature: bytes) -> "FileType":
        def holds(path: Path) -> bool:
            with path.open("rb") as file:
                return bool(re.match(signature, file.read(_SIGNATURE_BYTES), re.DOTALL))

        return FileType(name, holds)


MODEL_FILE = FileType.starting("a Tabtrain model", rb'.{,4}\{.{,80}"format":\s*"tabtrain-model"')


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


def check_replaceable(path: PathLike, written: FileType, *, force: bool) -> None:
    """Refuse a path that holds anything but what is about to be written there."""
    target = Path(path)
    if force or not target.is_file() or not target.stat().st_size:
        return
    with suppress(OSError):  # what cannot be read is not known to be ours
        if written.holds(target):
            return
    raise TabtrainError(
        f"{os.fspath(path)!r} exists, and is not {written.name}. Choose another path, or have it "
        "replaced",
        Option("force", True),
        ".",
    )


def write_file(
    path: PathLike, chunks: Iterable[bytes], written: FileType, *, force: bool = False
) -> None:
    """Write the whole file or, on any failure, leave what was there before."""
    check_replaceable(path, written, force=force)
    write_files({Path(path): chunks})


def write_files(files: Mapping[Path, Iterable[bytes]], *, make_folder: bool = False) -> None:
    """No file is replaced until all are written. The caller has checked that they may be."""
    path, drafts = next(iter(files)), {}
    try:
        with ExitStack() as tidying:
            if make_folder:
                for folder in reversed([each for each in path.parents if not each.exists()]):
                    tidying.callback(_remove_if_empty, folder)
                    folder.mkdir(exist_ok=True)
            for path, chunks in files.items():
                if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
                    with path.open("wb") as file:
                        file.writelines(chunks)
                else:
                    drafts[path] = path.resolve().with_name(f".tabtrain-{os.urandom(6).hex()}.tmp")
                    tidying.callback(drafts[path].unlink, missing_ok=True)
                    _write_draft(drafts[path], path, chunks)
            for path, draft in drafts.items():
                draft.replace(path.resolve())
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TabtrainError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. Free some space or choose "
            "another path."
        ) from None


def _write_draft(draft: Path, target: Path, chunks: Iterable[bytes]) -> None:
    with draft.open("xb") as file:
        if target.exists():
            draft.chmod(target.stat().st_mode)
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
