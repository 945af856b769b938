"""Fitting a straight line by gradient descent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tabtrain.protocol.messages import Request, Setup


@dataclass
class LineSetup(Setup):
    start: Sequence[float]  # slope and intercept
    rate: float
    epochs: int
    points: Sequence[Sequence[float]] = ()
    sample: str = ""  # a table to take the points from instead
    columns: Sequence[str] = ("x", "y")
    unit: str = ""  # of the sample's number columns
    colour_by: str = ""  # a category column of the sample
    optimizer: str = "sgd"
    batch: int = 1000
    seed: int = 0
    scaling: Literal["none", "centre", "standardise"] = "none"  # of x, while training
    scaling_switch: str = ""  # the label of the control that turns that on, if there is one
    drawn: bool = False  # the points are being edited on the unit square, as the line moves
    residuals: bool = False
    exact: bool = False  # show the least-squares line
    pace: float = 8.0  # epochs a second to begin with

    def assets(self) -> list[str]:
        return [f"data/{self.sample}.csv"] if self.sample else []

    def continues(self, earlier: "LineSetup") -> bool:
        return self.drawn and self.start == earlier.start


@dataclass
class PredictAt(Request[None]):
    topic = "predict"
    x: str  # as typed
