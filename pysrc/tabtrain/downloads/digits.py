"""Packs a part of MNIST, for the digits page and for `datasets.digits`."""

from pathlib import Path

import numpy as np

from tabtrain.downloads.cache import cached
from tabtrain.downloads.parts import PARTS
from tabtrain.drawn import mnist
from tabtrain.resources import TEST_IMAGES, TRAINING_IMAGES

_IMAGES_HEADER, _LABELS_HEADER = 16, 8  # bytes


def _packed() -> bytes:
    files = PARTS["mnist"].files("data/.*-ubyte")
    images, digits = [], []
    for name, count in (("train", TRAINING_IMAGES), ("t10k", TEST_IMAGES)):
        pixels = np.frombuffer(files[f"data/{name}-images-idx3-ubyte"], np.uint8)[_IMAGES_HEADER:]
        labels = np.frombuffer(files[f"data/{name}-labels-idx1-ubyte"], np.uint8)[_LABELS_HEADER:]
        # Evenly spaced, because the two halves of the test set had different writers.
        kept = slice(None, None, len(labels) // count)
        images.append(pixels.reshape(-1, mnist.PIXELS)[kept])
        digits.append(labels[kept])
    return mnist.pack(PARTS["mnist"].notice, np.vstack(images), np.concatenate(digits))


def digits_pack() -> bytes:
    sources = [Path(file).read_bytes() for file in (__file__, mnist.__file__)]
    settings = repr((PARTS["mnist"], TRAINING_IMAGES, TEST_IMAGES))
    return cached("digits.bin", [settings, *sources], _packed)
