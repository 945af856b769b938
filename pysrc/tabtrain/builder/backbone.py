"""Downloads MobileNetV4 from its makers, and packs it for the page and the command line."""

import json
import sys
from pathlib import Path

import numpy as np

from tabtrain.builder.cache import cached
from tabtrain.builder.parts import PARTS, Files, download
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.pictures import backbone, mobilenet
from tabtrain.resources import BACKBONE_PACK

_MODEL = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_URL = f"https://huggingface.co/{_MODEL}/resolve/main/model.safetensors"
_NORMALISATIONS = {"conv_stem": "bn1", "conv_head": "norm_head"}
_EPSILON = 1e-5


def _folded(weights: dict[str, Array], name: str) -> tuple[Array, Array]:
    """A layer's kernel, with its outputs last, and its bias."""
    kernel = weights[f"{name}.conv.weight" if name.startswith("blocks") else f"{name}.weight"]
    kernel = kernel.transpose(2, 3, 1, 0) if kernel.ndim == 4 else kernel.T
    if f"{name}.bias" in weights:
        return kernel, weights[f"{name}.bias"]
    prefix = _NORMALISATIONS.get(name) or f"{name}.{'bn1' if name.count('.') == 2 else 'bn'}"
    gamma, beta, mean, variance = (
        weights[f"{prefix}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gamma / np.sqrt(variance + _EPSILON)
    return kernel * scale, beta - mean * scale


def _class_names() -> list[str]:
    files = PARTS["timm"].files(r".*/imagenet_synset(s|_to_lemma)\.txt")
    lemmas, order = (text.decode().splitlines() for _, text in sorted(files.items()))
    names = dict(line.split("\t") for line in lemmas)
    return [names[synset].partition(",")[0] for synset in order]


def _packed() -> bytes:
    from safetensors.numpy import load_file

    weights = load_file(download("MobileNetV4", _URL, backbone.SHA256, "model.safetensors"))
    header = json.dumps({"licence": PARTS["timm"].licence(), "names": _class_names()})
    layers = backbone.weighted_layers(*backbone.empty_networks())
    arrays = (array for layer in layers for array in _folded(weights, layer.name))
    return b"".join([header.encode(), b"\n", *(each.astype("<f2").tobytes() for each in arrays)])


def backbone_pack() -> bytes:
    sources = [Path(file).read_bytes() for file in (__file__, mobilenet.__file__)]
    return cached("backbone.bin", [backbone.SHA256, repr(PARTS["timm"]), *sources], _packed)


def backbone_files() -> Files:
    """The rest of the site does without it."""
    try:
        return {BACKBONE_PACK: backbone_pack()}
    except TabtrainError as error:
        print(f"The site is built without the picture network. {error}", file=sys.stderr)
        return {}
