"""Training a network to read handwritten digits."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabtrain.protocol.recipe import Recipe
from tabtrain.resources import DIGITS_PACK


@dataclass
class DigitsRecipe(Recipe):
    layers: Sequence[int]
    optimizer: str
    rate: float  # at its peak
    epochs: int
    batch: int
    distort: bool
    seed: int

    def assets(self) -> list[str]:
        return [DIGITS_PACK]
