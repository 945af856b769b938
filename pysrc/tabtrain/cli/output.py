"""Where a command writes."""

from pathlib import Path

from tabtrain.errors import TabtrainError


def check_output(out: str | None, *sources: str) -> None:
    """Before any work is done."""
    if out is None:
        return
    path = Path(out)
    if not path.resolve().parent.is_dir() or path.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise TabtrainError(f"Cannot write {out!r}: {cause}. Choose another path.")
    if path.is_file() and any(Path(each).is_file() and path.samefile(each) for each in sources):
        raise TabtrainError(f"Writing {out!r} would replace an input. Choose another path.")
