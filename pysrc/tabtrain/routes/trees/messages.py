"""Growing trees on points that one can see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tabtrain.protocol.messages import Setup


@dataclass
class TreesSetup(Setup):
    data: str
    count: int
    noise: float
    train_share: float
    points: Sequence[Sequence[float]]  # painted, as (x, y, class)
    is_boosted: bool
    steps: int  # splits of the one tree, or boosted trees
    depth: int
    rate: float
    seed: int

    def continues(self, earlier: "TreesSetup") -> bool:
        return replace(earlier, points=self.points, steps=self.steps) == self
