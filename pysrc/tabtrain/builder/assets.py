"""The site's files, each under an address that changes whenever its content does."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from tabtrain.builder.cache import digest
from tabtrain.builder.parts import Files


@dataclass(frozen=True)
class Asset:
    path: str
    content: bytes
    extra: bool  # fetched on demand, and not saved for offline use by a first visit

    @property
    def url(self) -> str:
        return quote(self.path)

    @cached_property
    def integrity(self) -> str:
        return "sha256-" + base64.b64encode(hashlib.sha256(self.content).digest()).decode()


class Assets(dict[str, Asset]):
    """Assets by name. Since no address is ever reused, two deployments cannot mix."""

    def add(self, files: Files, extra: bool = False) -> None:
        for name, content in files.items():
            self.add_together({name: content}, extra)

    def add_together(self, files: Files, extra: bool = False) -> None:
        """Add files that find each other by relative address."""
        pieces: Iterable[bytes | str] = (*files, *files.values())
        folder = f"assets/{digest(pieces)[:12]}"
        for name, content in files.items():
            self[name] = Asset(f"{folder}/{name}", content, extra)
