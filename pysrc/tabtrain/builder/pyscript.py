"""The part of PyScript that the site ships."""

from pathlib import PurePosixPath

from tabtrain.downloads.parts import PARTS, Files
from tabtrain.errors import TabtrainError

# PyScript opens two IndexedDB databases for features that we do not use, and never starts if that
# is denied. It has no setting for this, so the pinned release gets empty stores in their place.
_NO_DATABASES = {
    b"this.#s=new y(...e),": b"this.#s={entries:async()=>[],clear(){},close(){}},",
    b",no=new y(eo),": b",no=new Map,",
}


def pyscript_files() -> Files:
    chunks = PARTS["pyscript"].files(r"dist/(core|error|codemirror|index)[^/]*\.js")
    files = {f"pyscript/{PurePosixPath(name).name}": text for name, text in chunks.items()}
    (core,) = (name for name in files if name.startswith("pyscript/core-"))
    for old, new in _NO_DATABASES.items():
        if files[core].count(old) != 1:
            raise TabtrainError(
                f"{PARTS['pyscript'].label} does not open its databases with {old.decode()!r}. "
                "Find where it does, and bring builder/pyscript.py up to date."
            )
        files[core] = files[core].replace(old, new)
    return files
