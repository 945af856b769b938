"""The features of many pictures: on the pool's workers, or on a GPU if there are enough of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.nests import flatten
from tabtrain.core.placement import DISAGREEMENT, Placement, agree
from tabtrain.parallel import current_pool, parallel_map, warm_up
from tabtrain.picture_limits import SIDE
from tabtrain.pictures.backbone import BACKBONES, load_backbone
from tabtrain.pictures.embedding import Backbone
from tabtrain.steps import Steps, stage, staged

if TYPE_CHECKING:
    from tabtrain.core.device_model import DeviceModel

Item = TypeVar("Item")
Read = Callable[[Item], Array | str]
"""Gives a picture's pixels, or a sentence that says why there are none. It must pickle."""
Load = Callable[[str], Backbone]

_LEAST_GPU_SECONDS = 8.0  # of work for the pool, which is a few times what compiling takes
_GPU_BATCH, _READ_AT_ONCE = 8, 32  # pictures
_GPU_ERROR = 0.01  # by which a GPU's first features may differ from the CPU's


def _features_of(load: Load, name: str, read: Read[Item], item: Item) -> Steps[Array | str]:
    pixels = yield from _read(read, item)
    return pixels if isinstance(pixels, str) else load(name).embed(pixels).features


def _read(read: Read[Item], item: Item) -> Steps[Array | str]:
    pixels = read(item)
    yield 0.1
    return pixels


class Embedder:
    """It keeps the GPU until `close`, so that many short calls share one compilation."""

    def __init__(self, name: str, load: Load = load_backbone) -> None:
        self._name, self._load, self._nanoseconds = name, load, BACKBONES[name].NANOSECONDS
        self._placement: Placement | None = None
        self._batch: Array | None = None  # the GPU's inputs, once it has been checked

    def expect(self, count: int, *modules: str) -> None:
        """Get ready for so many pictures. Workers need these modules to read them."""
        warm_up(count * self._nanoseconds, __name__, *modules, items=count)
        # By the cores, so that a limit on workers never changes the device, and with it the bits.
        pace = self._nanoseconds / 1e9 / current_pool().host.cores()
        if not self._placement and count * pace >= _LEAST_GPU_SECONDS:
            self._placement = Placement(self._load(self._name).network, "auto")
            self._placement.open_for(pace, count)

    @staged
    def features(
        self, read: Read[Item], items: Sequence[Item], read_nanoseconds: float = 0.0
    ) -> Steps[list[Array | str]]:
        found: list[Array | str] = []
        while self._placement and self._placement.gpu and len(found) < len(items):
            some = items[len(found) :][:_READ_AT_ONCE]
            work = self._on_gpu(self._placement, read, some, read_nanoseconds)
            found += yield from stage("", len(some) / len(items), work)
        rest, each = items[len(found) :], partial(_features_of, self._load, self._name, read)
        work = parallel_map(each, rest, len(rest) * (self._nanoseconds + read_nanoseconds))
        return found + (yield from stage("", len(rest) / max(len(items), 1), work))

    def _on_gpu(
        self, placement: Placement, read: Read[Item], items: Sequence[Item], nanoseconds: float
    ) -> Steps[list[Array | str]]:
        pictures = yield from parallel_map(partial(_read, read), items, len(items) * nanoseconds)
        readable, features = [each for each in pictures if not isinstance(each, str)], list[Array]()
        while some := readable[len(features) :][:_GPU_BATCH]:
            batch = placement.on_gpu(partial(self._forward, some))
            features += batch or [self._load(self._name).embed(some[0]).features]
            yield 1.0
        in_order = iter(features)
        return [each if isinstance(each, str) else next(in_order) for each in pictures]

    def _forward(self, pictures: list[Array], gpu: "DeviceModel") -> tuple[list[Array], int]:
        from tabtrain.gpu.nodes import UntraceableError  # late, as most runs never open a GPU

        backbone, batch = self._load(self._name), self._batch
        if batch is None:
            batch = np.zeros((_GPU_BATCH, SIDE, SIDE, 3), np.float32)
            gpu.push()
        batch[: len(pictures)] = pictures
        ((outputs, _),) = gpu.forward([batch], np.arange(_GPU_BATCH)[None])
        features = [
            backbone.embedding_of([each.data[row] for each in flatten(outputs)]).features
            for row in range(len(pictures))
        ]
        if self._batch is None and not agree(
            features[0], backbone.embed(pictures[0]).features, _GPU_ERROR
        ):
            raise UntraceableError(DISAGREEMENT)
        self._batch = batch
        return features, len(pictures)

    def close(self) -> None:
        if self._placement:
            self._placement.close()
