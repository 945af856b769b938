"""Loading the site's files into a worker: data to read, and bundles to import from."""

import sys
import zlib
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from tabtrain.errors import TabtrainError

FOLDER = Path("/bundles")
_GZIP = 31
FetchAsset = Callable[[str], Awaitable[Any]]


def is_loaded(name: str) -> bool:
    return (FOLDER / name).exists()


def install(name: str, content: bytes) -> None:
    """Put a file at /bundles/NAME, where the importer looks for bundles."""
    file = FOLDER / name
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".bundle":
        file.write_bytes(zlib.decompress(content, wbits=_GZIP))
        sys.modules["sitecustomize"].add_new_bundles()
    else:
        file.write_bytes(content)


async def load(names: Sequence[str], fetch_asset: FetchAsset) -> None:
    """Download and install the files that are not here yet."""
    for name in names:
        if is_loaded(name):
            continue
        try:
            content = await fetch_asset(name)
        except Exception as error:  # whatever JavaScript threw
            raise TabtrainError(
                f"{str(error).removeprefix('Error: ')}. Reconnect and try again, or reload the "
                "page."
            ) from None
        install(name, content.to_bytes())
