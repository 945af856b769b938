"""Turns DINOv2's published weights into those of our network, in 8 bits.

The pack is one line of JSON, with the credit, then the tokens' starting values, and then every
variable in order. A large matrix is a float32 scale for each output, and then int8. Anything else
is float32.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.downloads.cache import cached
from tabtrain.downloads.parts import PARTS
from tabtrain.picture_limits import SIDE
from tabtrain.pictures import dinov2
from tabtrain.pictures.dinov2 import GRID, PATCH, WIDTH

_MEANS, _STDS = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # of colours
_GREY = 128  # colours are centred on it, so that rounded weights do not shift every patch
_CUBIC_SLOPE = -0.75  # PyTorch's, in Keys (1981), "Cubic Convolution Interpolation"


def _bicubic(old: int, new: int) -> Array:
    """The matrix of shape (old, new) that resamples an axis, repeating its ends."""
    taps, a = np.arange(-2, old + 2), _CUBIC_SLOPE
    x = np.abs(taps[:, None] + 0.5 - (np.arange(new) + 0.5) * old / new)
    near, far = ((a + 2) * x - a - 3) * x * x + 1, a * (((x - 5) * x + 8) * x - 4)
    weights = np.where(x <= 1, near, np.where(x < 2, far, 0))
    matrix: Array = np.eye(old)[:, taps.clip(0, old - 1)] @ weights
    return matrix


def _bilinear(old: int, new: int) -> Array:
    """The same for shrinking by a triangular filter, which is widened to prevent aliasing."""
    x = np.abs((np.arange(old)[:, None] + 0.5) * new / old - np.arange(new) - 0.5)
    weights = (1 - x).clip(0)
    matrix: Array = weights / weights.sum(axis=0)
    return matrix


def _positions(weights: dict[str, Array]) -> Array:
    first, patches = np.split(weights["embeddings.position_embeddings"][0], [1])
    side = round(len(patches) ** 0.5)
    resample = _bicubic(side, GRID)
    grid = np.einsum(
        "yxc,yi,xj->ijc", patches.reshape(side, side, -1), resample, resample, optimize=True
    )
    return np.vstack([first + weights["embeddings.cls_token"][0], grid.reshape(-1, WIDTH)])


def _arrays(weights: dict[str, Array], name: str) -> Iterator[Array]:
    """A layer's variables. The scaling of colours, and each LayerScale, is folded into them."""
    block, _, part = name.rpartition(".")

    def dense(name: str, scale: Array | float = 1.0) -> tuple[Array, Array]:
        return weights[f"{name}.weight"].T * scale, weights[f"{name}.bias"] * scale

    if name.startswith("shrink"):
        yield _bilinear(SIDE, GRID * PATCH)
        yield np.full(GRID * PATCH, -_GREY / 2)  # each of the two takes off half
    elif part == "projection":
        kernel = weights[f"{name}.weight"].reshape(WIDTH, 3, -1) / _STDS[:, None]
        yield kernel.reshape(WIDTH, -1).T / 255
        yield weights[f"{name}.bias"] - kernel.sum(axis=2) @ (_MEANS - _GREY / 255)
    elif part == "attention":
        for each in ("query", "key", "value"):
            yield from dense(f"{name}.attention.{each}")
        yield from dense(f"{name}.output.dense", weights[f"{block}.layer_scale1.lambda1"])
    elif part == "fc2":
        yield from dense(name, weights[f"{block.removesuffix('.mlp')}.layer_scale2.lambda1"])
    else:
        yield from dense(name)


def _stored(array: Array) -> bytes:
    if array.size < dinov2.LEAST_ROUNDED:
        return array.astype("<f4").tobytes()
    scales: Array = (np.abs(array).max(axis=0) / 127).astype("<f4")
    levels: Array = np.rint(array / scales).astype(np.int8)
    return scales.tobytes() + levels.tobytes()


def _packed() -> bytes:
    from safetensors.numpy import load_file

    weights = load_file(PARTS["dinov2"].path())
    positions = _positions(weights)
    layers = [each for each in dinov2.empty_network(positions).layers if each.variables]
    arrays = [positions, *(array for layer in layers for array in _arrays(weights, layer.name))]
    header = json.dumps({"credit": PARTS["dinov2"].credit})
    return b"".join([header.encode(), b"\n", *map(_stored, arrays)])


def pack() -> bytes:
    sources = [Path(file).read_bytes() for file in (__file__, dinov2.__file__)]
    return cached("dinov2.bin", [repr(PARTS["dinov2"]), *sources], _packed)
