"""The pretrained networks that there are, and loading them."""

import sys
from functools import cache

from tabtrain.errors import Option, TabtrainError
from tabtrain.pictures.dinov2 import Dinov2
from tabtrain.pictures.embedding import Backbone
from tabtrain.pictures.mobilenet import MobileNet
from tabtrain.resources import BACKBONE_PACKS, DATA

BACKBONES: dict[str, type[Backbone]] = {each.NAME: each for each in (Dinov2, MobileNet)}
BY_SHA256 = {each.SHA256: each for each in BACKBONES.values()}


def find_backbone(name: object) -> type[Backbone]:
    if not isinstance(name, str) or name not in BACKBONES:
        raise TabtrainError(
            f"The pretrained network must be {' or '.join(BACKBONES)}, not {name!r}",
            Option("backbone"),
            ".",
        )
    return BACKBONES[name]


def backbone_pack(name: str) -> bytes:
    """A worker is handed the pack by the site. A desktop makes it from the pinned download."""
    if sys.platform != "emscripten":
        from tabtrain.pictures import dinov2_packing, mobilenet_packing

        return {Dinov2.NAME: dinov2_packing.pack, MobileNet.NAME: mobilenet_packing.pack}[name]()
    path = DATA.parent / BACKBONE_PACKS[name]
    if not path.exists():
        raise TabtrainError(
            f"This site was built without the picture network {name}. Build it again."
        )
    return path.read_bytes()


@cache
def load_backbone(name: str) -> Backbone:
    return BACKBONES[name](backbone_pack(name))
