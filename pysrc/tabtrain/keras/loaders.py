"""Loading a network, and the digits, with Keras's arguments."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.keras_differences import require_defaults
from tabtrain.core.model import Model
from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike
from tabtrain.loading import load


def load_model(
    filepath: PathLike,
    custom_objects: Mapping[str, Any] | None = None,
    compile: bool = True,
    safe_mode: bool = True,
) -> Model:
    """tabtrain.load, for a network. With compile=False it comes without its training settings."""
    require_defaults("load_model", safe_mode=(safe_mode, True))
    model = load(filepath, custom_objects or ())
    if not isinstance(model, Model):
        raise TabtrainError(f"{filepath} holds a model that is no network. Use tabtrain.load.")
    if not compile:
        model.decompile()
    return model


def load_data(path: str = "mnist.npz") -> tuple[tuple[Array, Array], ...]:
    """20,000 of MNIST's 60,000 training digits and 2,000 of its 10,000 test ones, evenly spaced.

    They come as (images, digits), (test images, test digits), all uint8, with 28 by 28 grey levels
    from 0 to 255. MNIST is by Yann LeCun, Corinna Cortes and Christopher J. C. Burges, under
    CC BY-SA 3.0.
    """
    from tabtrain.datasets import digits
    from tabtrain.drawn.mnist import SIDE

    require_defaults("load_data", path=(path, "mnist.npz"))
    return tuple(
        (np.rint(images * 255).astype(np.uint8).reshape(-1, SIDE, SIDE), labels.astype(np.uint8))
        for images, labels in digits()
    )
