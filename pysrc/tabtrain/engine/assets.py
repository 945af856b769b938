"""Loading the site's data files into a worker, at /bundles/NAME."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from tabtrain.errors import TabtrainError

FOLDER = Path("/bundles")
FetchAsset = Callable[[str], Awaitable[Any]]


def is_loaded(name: str) -> bool:
    return (FOLDER / name).exists()


def install(name: str, content: bytes) -> None:
    file = FOLDER / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def load_now(name: str) -> None:
    """For a worker of the pool, which has nothing else to do meanwhile."""
    if sys.platform == "emscripten" and not is_loaded(name):
        install(name, sys.modules["sitecustomize"].download(name))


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
