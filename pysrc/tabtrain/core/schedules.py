"""Learning rates that follow the count of updates.

Cosine decay is from Loshchilov and Hutter (2017), "SGDR: Stochastic Gradient Descent with Warm
Restarts", without the restarts.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tabtrain.core.configurable import Configurable, by_name, make, require_amount
from tabtrain.core.keras_differences import no_such_name
from tabtrain.errors import TabtrainError

__all__ = ["CosineDecay", "ExponentialDecay", "LearningRateSchedule"]


class LearningRateSchedule(Configurable):
    """Subclass it with a __call__ that turns the count of updates so far into a rate."""

    def __call__(self, step: int) -> float:
        raise NotImplementedError


@dataclass(frozen=True)
class CosineDecay(LearningRateSchedule):
    """A rate that falls along a cosine, to the share alpha of its peak.

    With a warmup_target, it first climbs to that for warmup_steps, and decay_steps follow. Without
    one, it climbs from nearly zero to the initial rate, and decay_steps include the warm-up.
    """

    initial_learning_rate: float
    decay_steps: int
    alpha: float = 0.0
    name: str = "CosineDecay"
    warmup_target: float | None = None
    warmup_steps: int = 0

    def __post_init__(self) -> None:
        for key in ("initial_learning_rate", "decay_steps", "alpha", "warmup_steps"):
            require_amount(getattr(self, key), key)
        require_amount(self.warmup_target or 0, "warmup_target")
        if self.alpha >= 1:
            raise TabtrainError(
                f"Expected alpha, the share of the rate left at the end, to be below 1, but got "
                f"{self.alpha}. For a warm-up, write warmup_steps={self.alpha}."
            )

    def __call__(self, step: int) -> float:
        start, peak, warmup = self.initial_learning_rate, self.warmup_target, self.warmup_steps
        if step < warmup:
            if peak is None:
                return start * (step + 1) / warmup
            return start + (peak - start) * step / warmup
        peak, span = (
            (start, self.decay_steps - warmup) if peak is None else (peak, self.decay_steps)
        )
        done = min((step - warmup) / max(span, 1), 1)
        return peak * (1 + math.cos(math.pi * done)) / 2 * (1 - self.alpha) + peak * self.alpha


@dataclass(frozen=True)
class ExponentialDecay(LearningRateSchedule):
    """A rate that is multiplied by decay_rate every decay_steps, smoothly or as a staircase."""

    initial_learning_rate: float
    decay_steps: int
    decay_rate: float
    staircase: bool = False
    name: str = "ExponentialDecay"

    def __post_init__(self) -> None:
        require_amount(self.initial_learning_rate, "initial_learning_rate")
        require_amount(self.decay_rate, "decay_rate", most=1)
        if not require_amount(self.decay_steps, "decay_steps"):
            raise TabtrainError("Expected decay_steps to be above 0, but got 0.")

    def __call__(self, step: int) -> float:
        decays = step // self.decay_steps if self.staircase else step / self.decay_steps
        return self.initial_learning_rate * math.pow(self.decay_rate, decays)


def get(described: object) -> LearningRateSchedule:
    found: LearningRateSchedule = make(
        by_name(CosineDecay, ExponentialDecay), described, "schedule"
    )
    return found


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name(__name__, name)
