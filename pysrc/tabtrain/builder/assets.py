"""The site's files, each under an address that changes whenever its content does."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from tabtrain.downloads.cache import digest
from tabtrain.downloads.parts import Files


def integrity(content: bytes) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(content).digest()).decode()


@dataclass(frozen=True)
class Asset:
    path: str
    content: bytes
    # If only these extras need it, a first visit does not save it for offline use. The footer
    # names them, as in "except for pandas".
    only_for: Sequence[str]

    @property
    def url(self) -> str:
        return quote(self.path)

    @cached_property
    def integrity(self) -> str:
        return integrity(self.content)


class Assets(dict[str, Asset]):
    """Assets by name. Since no address is ever reused, two deployments cannot mix."""

    def add(self, files: Files, only_for: Sequence[str] = ()) -> None:
        for name, content in files.items():
            self.add_together({name: content}, only_for)

    def add_together(self, files: Files, only_for: Sequence[str] = ()) -> None:
        """Add files that find each other by relative address."""
        folder = f"assets/{digest([*files, *files.values()])[:12]}"
        for name, content in files.items():
            self[name] = Asset(f"{folder}/{name}", content, only_for)
