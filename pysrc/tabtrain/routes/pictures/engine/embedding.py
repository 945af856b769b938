"""The page's pixels through the backbone. The pool's workers import this, and nothing heavier."""

from functools import cache

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine import assets
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.backbone import load_backbone
from tabtrain.pictures.embedder import Embedder
from tabtrain.pictures.embedding import Backbone
from tabtrain.resources import BACKBONE_PACKS


def fetched(name: str) -> Backbone:
    """The page has downloaded its pack, so this does not wait for the network."""
    assets.load_now(BACKBONE_PACKS[name])
    return load_backbone(name)


def rgb_of(pixels: bytes) -> Array:
    return np.frombuffer(pixels, np.uint8).reshape(SIDE, SIDE, 4)[:, :, :3]


@cache
def embedder(name: str) -> Embedder:
    return Embedder(name, fetched)
