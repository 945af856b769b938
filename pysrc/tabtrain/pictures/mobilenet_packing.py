"""Downloads MobileNetV4's weights from their makers, and packs them.

The pack is one line of JSON, with the licence and the classes' names, and then every layer's
weights in order, as float16. Batch normalization is folded into the layer before it.
"""

import json
from pathlib import Path

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.downloads.cache import cached
from tabtrain.downloads.parts import PARTS
from tabtrain.pictures import mobilenet

_BATCH_NORMS = {"conv_stem": "bn1", "conv_head": "norm_head"}
_EPSILON = 1e-5  # PyTorch's, in batch normalization
# WordNet's first names that read as an obscenity or a slur when they stand alone, or that would
# embarrass the pupil in front of the camera.
_PLAINER_NAMES = {
    "cock": "rooster",
    "nipple": "baby bottle",
    "titi": "titi monkey",
    "organ": "pipe organ",
    "Eskimo dog": "husky",
    "brassiere": "garment",
    "diaper": "baby clothes",
    "bikini": "beachwear",
    "miniskirt": "skirt",
}


def _folded(weights: dict[str, Array], name: str) -> tuple[Array, Array]:
    """A layer's kernel, with its outputs last, and its bias."""
    kernel = weights[f"{name}.conv.weight" if name.startswith("blocks") else f"{name}.weight"]
    kernel = kernel.transpose(2, 3, 1, 0) if kernel.ndim == 4 else kernel.T
    if f"{name}.bias" in weights:
        return kernel, weights[f"{name}.bias"]
    prefix = _BATCH_NORMS.get(name) or f"{name}.{'bn1' if name.count('.') == 2 else 'bn'}"
    gamma, beta, mean, variance = (
        weights[f"{prefix}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gamma / np.sqrt(variance + _EPSILON)
    return kernel * scale, beta - mean * scale


def _class_names() -> list[str]:
    files = PARTS["timm"].files(r".*/imagenet_synset(s|_to_lemma)\.txt")
    lemmas, order = (text.decode().splitlines() for _, text in sorted(files.items()))
    names = dict(line.split("\t") for line in lemmas)
    firsts = (names[synset].partition(",")[0] for synset in order)
    return [_PLAINER_NAMES.get(name, name) for name in firsts]


def _packed() -> bytes:
    from safetensors.numpy import load_file

    weights = load_file(PARTS["mobilenetv4"].path())
    licence = "\n\n".join(PARTS[name].licence() for name in ("mobilenetv4", "timm"))
    header = json.dumps(
        {"licence": licence, "credit": PARTS["mobilenetv4"].credit, "names": _class_names()}
    )
    layers = mobilenet.weighted_layers(*mobilenet.empty_networks())
    arrays = (array for layer in layers for array in _folded(weights, layer.name))
    return b"".join([header.encode(), b"\n", *(each.astype("<f2").tobytes() for each in arrays)])


def pack() -> bytes:
    sources = [Path(file).read_bytes() for file in (__file__, mobilenet.__file__)]
    return cached(
        "mobilenetv4.bin", [repr((PARTS["mobilenetv4"], PARTS["timm"])), *sources], _packed
    )
