"""Training a small network on points that one can see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tabtrain.protocol.messages import Setup

Task = Literal["classes", "surface", "curve"]

TASKS: dict[str, Task] = {
    "circle": "classes",
    "xor": "classes",
    "blobs": "classes",
    "spiral": "classes",
    "paint": "classes",
    "plane": "surface",
    "bumps": "surface",
    "wave": "curve",
    "curve": "curve",
}
FEATURES = {
    "x": "x",
    "y": "y",
    "xx": "x²",
    "yy": "y²",
    "xy": "xy",
    "sinx": "sin 2x",
    "siny": "sin 2y",
}


@dataclass
class PlaygroundSetup(Setup):
    data: str
    count: int
    noise: float
    train_share: float
    points: Sequence[Sequence[float]]  # painted, as (x, y, class)
    features: Sequence[str]
    degree: int  # of a polynomial that takes the features' place, or 0
    layers: Sequence[int]
    activation: str
    optimizer: str
    rate: float
    batch: int
    l1: float
    l2: float
    epochs: int
    settle: bool  # stop sooner if the loss stops falling
    seed: int

    @property
    def task(self) -> Task:
        return TASKS[self.data]

    def continues(self, earlier: "PlaygroundSetup") -> bool:
        live = ("points", "rate", "batch", "l1", "l2", "epochs", "settle")
        return replace(earlier, **{name: getattr(self, name) for name in live}) == self
