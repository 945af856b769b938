"""Initializers as objects, with Keras's names and arguments."""

import math
import re
from typing import Any, Never

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array, choose, to_floats
from tabtrain.core.configurable import Configurable, by_name, make, require_amount
from tabtrain.core.keras_differences import refuse_options
from tabtrain.core.layers.distributions import INITIALIZERS, fans
from tabtrain.core.randomness import Random
from tabtrain.core.tensor import Tensor, tensor
from tabtrain.errors import TabtrainError

_TRUNCATED_DEVIATION = 0.8796256610342398  # of a standard normal, cut off at two deviations


class Initializer(Configurable):
    """Subclass it with a __call__(shape, dtype). With a seed, it always draws alike."""

    seed: int | None = None

    def __call__(self, shape: tuple[int, ...], dtype: DTypeLike | None = None) -> Tensor:
        return tensor(self.values(tuple(shape), Random()), dtype or "float32")

    def values(self, shape: tuple[int, ...], random: Random) -> Array:
        return self._draw(shape, random if self.seed is None else Random(self.seed, "weights"))

    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        raise NotImplementedError


class Constant(Initializer):
    """One number, or an array such as pretrained embeddings."""

    def __init__(self, value: object = 0.0) -> None:
        self.value = to_floats(value, float, "the constant")

    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        try:
            return np.broadcast_to(self.value, shape)
        except ValueError:
            raise TabtrainError(
                f"Expected one number or an array of shape {shape}, but got {self.value.shape}."
            ) from None


class RandomNormal(Initializer):
    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, require_amount(stddev, "stddev"), seed

    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        return random.normal(shape) * self.stddev + self.mean


class TruncatedNormal(RandomNormal):
    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        return random.truncated_normal(shape) * self.stddev + self.mean


class RandomUniform(Initializer):
    def __init__(
        self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None
    ) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        return random.uniform(shape, self.minval, self.maxval)


class Identity(Initializer):
    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        return INITIALIZERS["identity"](shape, random) * self.gain


class Orthogonal(Initializer):
    def __init__(self, gain: float = 1.0, seed: int | None = None) -> None:
        self.gain, self.seed = gain, seed

    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        return INITIALIZERS["orthogonal"](shape, random) * self.gain


def _refuse_axes(owner: object, options: dict[str, Any]) -> None:
    """Keras's files spell out input_axes and output_axes as None."""
    given = [key for key, each in options.items() if each is not None or key[-5:] != "_axes"]
    refuse_options(type(owner).__name__, given)


_FANS = {"fan_in": (1, 0), "fan_out": (0, 1), "fan_avg": (0.5, 0.5)}
_UNIT_VARIANCE = {
    "truncated_normal": lambda shape, random: random.truncated_normal(shape) / _TRUNCATED_DEVIATION,
    "untruncated_normal": lambda shape, random: random.normal(shape),
    "uniform": lambda shape, random: random.uniform(shape, -1, 1) * math.sqrt(3),
}
_UNIT_VARIANCE["normal"] = _UNIT_VARIANCE["truncated_normal"]


class VarianceScaling(Initializer):
    """Values whose variance is scale over the fan, also after truncation."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        **unknown: Never,
    ) -> None:
        _refuse_axes(self, unknown)
        self.scale, self.seed = require_amount(scale, "scale"), seed
        self.mode, self.distribution = mode, distribution
        self._shares = choose(_FANS, mode, "mode")
        choose(_UNIT_VARIANCE, distribution, "distribution")

    def _draw(self, shape: tuple[int, ...], random: Random) -> Array:
        values: Array = _UNIT_VARIANCE[self.distribution.lower()](shape, random)
        return values * math.sqrt(self.scale / np.dot(fans(shape), self._shares))


class _Named(Initializer):
    """The same as its name in snake case."""

    def __init__(self, seed: int | None = None, **unknown: Never) -> None:
        _refuse_axes(self, unknown)
        self.seed = seed

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            cls._draw = staticmethod(INITIALIZERS[name])  # type: ignore[method-assign, assignment]


class GlorotNormal(_Named, name="glorot_normal"): ...


class GlorotUniform(_Named, name="glorot_uniform"): ...


class HeNormal(_Named, name="he_normal"): ...


class HeUniform(_Named, name="he_uniform"): ...


class LecunNormal(_Named, name="lecun_normal"): ...


class LecunUniform(_Named, name="lecun_uniform"): ...


class Zeros(_Named, name="zeros"): ...


class Ones(_Named, name="ones"): ...


CLASSES = by_name(Constant, RandomNormal, TruncatedNormal, RandomUniform, Identity, Orthogonal)
CLASSES |= by_name(VarianceScaling, *_Named.__subclasses__())
ALIASES = {re.sub("(?<=.)(?=[A-Z])", "_", name).lower(): each for name, each in CLASSES.items()}
globals().update(ALIASES)
__all__ = ["Initializer", "get", *CLASSES]


def get(identifier: Any) -> Any:
    """Keras's way for a layer of your own to take an initializer. It can always be called."""
    found = identifier() if isinstance(identifier, type) else identifier
    if found is None or callable(found):
        return found
    return make(CLASSES | {"normal": RandomNormal, "uniform": RandomUniform}, found, "initializer")
