"""The page's pixels through the backbone. The pool's workers import this, and nothing heavier."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine import assets
from tabtrain.parallel import parallel_map, warm_up
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.backbone import EMBED_NANOSECONDS, ImageEmbedding, load_backbone
from tabtrain.resources import BACKBONE_PACK
from tabtrain.steps import Steps


def embed(pixels: bytes) -> ImageEmbedding:
    return load_backbone().embed(np.frombuffer(pixels, np.uint8).reshape(SIDE, SIDE, 4)[:, :, :3])


def _features_of(pixels: bytes) -> Steps[Array]:
    yield from ()
    assets.load_now(BACKBONE_PACK)  # a new worker has not got it yet
    return embed(pixels).features


def features_of_all(pictures: Sequence[bytes]) -> Steps[list[Array]]:
    return parallel_map(_features_of, pictures, len(pictures) * EMBED_NANOSECONDS)


def start_workers_for(count: int) -> None:
    warm_up(count * EMBED_NANOSECONDS, __name__, items=count)
