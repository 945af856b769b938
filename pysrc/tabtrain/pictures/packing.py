"""Downloads MobileNetV4's weights from their makers, and packs them.

The pack is one line of JSON, with the licence and the classes' names, and then every layer's
weights in order, as float16. Batch normalization is folded into the layer before it.
"""

import json
from pathlib import Path

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.downloads.cache import cached
from tabtrain.downloads.parts import PARTS, download
from tabtrain.pictures import mobilenet

_MODEL = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_URL = f"https://huggingface.co/{_MODEL}/resolve/main/model.safetensors"
_BATCH_NORMS = {"conv_stem": "bn1", "conv_head": "norm_head"}
_EPSILON = 1e-5  # PyTorch's, in batch normalization
# For two classes, WordNet's first name reads as an obscenity when it stands alone under a photo.
_PLAINER_NAMES = {"n01514668": "rooster", "n03825788": "baby bottle"}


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
    names = dict(line.split("\t") for line in lemmas) | _PLAINER_NAMES
    return [names[synset].partition(",")[0] for synset in order]


def _packed(sha256: str) -> bytes:
    from safetensors.numpy import load_file

    weights = load_file(download("MobileNetV4", _URL, sha256, "model.safetensors"))
    header = json.dumps({"licence": PARTS["timm"].licence(), "names": _class_names()})
    layers = mobilenet.weighted_layers(*mobilenet.empty_networks())
    arrays = (array for layer in layers for array in _folded(weights, layer.name))
    return b"".join([header.encode(), b"\n", *(each.astype("<f2").tobytes() for each in arrays)])


def pack_backbone(sha256: str) -> bytes:
    sources = [Path(file).read_bytes() for file in (__file__, mobilenet.__file__)]
    return cached("backbone.bin", [sha256, repr(PARTS["timm"]), *sources], lambda: _packed(sha256))
