"""Optimizers, which turn a gradient into a change of the weights, and a learning rate schedule.

- Momentum: Polyak (1964), "Some methods of speeding up the convergence of iteration methods".
- RMSprop: Tieleman and Hinton (2012), lecture 6.5 of "Neural Networks for Machine Learning".
- Adam: Kingma and Ba (2015), "Adam: A Method for Stochastic Optimization".
- Weight decay: Loshchilov and Hutter (2019), "Decoupled Weight Decay Regularization".
- Cosine decay: Loshchilov and Hutter (2017), "SGDR: Stochastic Gradient Descent with Warm
  Restarts", without the restarts.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Never

import numpy as np

from tabtrain.core.arrays import Array, require_fraction
from tabtrain.core.keras_differences import no_such_name, refuse_options
from tabtrain.core.tape import variable_gradients
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

# A number, or a function from the count of updates made so far to one.
Rate = float | Callable[[int], float]

# A dead unit's moments decay into subnormal numbers, which many processors crawl on. So values
# well above those are flushed to zero, seldom enough for the extra pass to cost nothing.
_FLUSH_BELOW, _FLUSH_EVERY = 1e-30, 64


@dataclass(frozen=True)
class CosineDecay:
    """A rate that climbs for warmup_steps, then falls to zero along a cosine by decay_steps."""

    initial_learning_rate: float
    decay_steps: int
    warmup_steps: int = 0

    def __call__(self, step: int) -> float:
        if step < self.warmup_steps:
            return self.initial_learning_rate * (step + 1) / self.warmup_steps
        done = (step - self.warmup_steps) / max(self.decay_steps - self.warmup_steps, 1)
        return self.initial_learning_rate * (1 + math.cos(math.pi * min(done, 1))) / 2


@dataclass(slots=True)
class OptimizerState:
    """An optimizer's state for one variable: its moment estimates, and the updates so far."""

    moments: list[Array]
    steps: int = 0


class Optimizer:
    """weight_decay shrinks every weight by that share of the rate at each step, as in AdamW."""

    def __init__(
        self, learning_rate: Rate, weight_decay: float, moments: int, unknown: Collection[str] = ()
    ) -> None:
        refuse_options(type(self).__name__, unknown)
        if not callable(learning_rate) and not 0 < learning_rate < math.inf:
            raise TabtrainError(
                f"Expected a learning_rate above 0, but got {learning_rate!r}. Try 0.01."
            )
        if not 0 <= weight_decay < math.inf:
            raise TabtrainError(f"Expected a weight_decay of at least 0, but got {weight_decay!r}.")
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.moment_count = moments
        self.state: dict[Tensor, OptimizerState] = {}

    def minimize(self, loss: Callable[[], Tensor]) -> Tensor:
        """Make one update to every variable that the function uses. Returns the loss before it.

        >>> import tabtrain as tt
        >>> x = tt.variable(1.0)
        >>> tt.SGD(learning_rate=0.25).minimize(lambda: x**2), x
        (tensor(1.0), variable(0.5))
        """
        if not callable(loss):
            raise TabtrainError(
                f"Expected a function that computes the loss, but got {loss!r}. "
                "Write optimizer.minimize(lambda: ...)."
            )
        value, gradient_of = variable_gradients(loss)
        for variable, gradient in gradient_of.items():
            self.update(variable, np.array(gradient, variable.dtype))
        return Tensor(value.data)

    def update(self, variable: Tensor, gradient: Array) -> None:
        """Change a variable in place. The gradient is overwritten, to save allocations."""
        weights = variable.data
        state = self.state.get(variable)
        if state is None:
            zeros = [np.zeros_like(weights) for _ in range(self.moment_count)]
            state = self.state[variable] = OptimizerState(zeros)
        rate = self.learning_rate
        if callable(rate):
            rate = rate(state.steps)
        state.steps += 1
        if self.weight_decay:
            weights *= 1 - rate * self.weight_decay
        weights -= self._step(gradient, rate, state)
        if state.steps % _FLUSH_EVERY == 0:
            for moment in state.moments:
                moment[np.abs(moment) < _FLUSH_BELOW] = 0

    def reset(self) -> None:
        """Drop the running averages and step counts."""
        self.state.clear()

    def _step(self, gradient: Array, rate: float, state: OptimizerState) -> Array:
        raise NotImplementedError


class SGD(Optimizer):
    """Gradient descent. With momentum, it follows a decaying sum of the gradients."""

    def __init__(
        self,
        learning_rate: Rate = 0.01,
        momentum: float = 0.0,
        *,
        weight_decay: float = 0.0,
        **unknown: Never,
    ) -> None:
        super().__init__(learning_rate, weight_decay, moments=1 if momentum else 0, unknown=unknown)
        self.momentum = require_fraction(momentum, "momentum")

    def _step(self, gradient: Array, rate: float, state: OptimizerState) -> Array:
        velocity = gradient
        if self.momentum:
            (velocity,) = state.moments
            velocity *= self.momentum
            velocity += gradient
        return np.multiply(velocity, rate, gradient)


class RMSprop(Optimizer):
    """Divides each gradient by its recent root mean square."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        rho: float = 0.9,
        epsilon: float = 1e-7,
        *,
        weight_decay: float = 0.0,
        **unknown: Never,
    ) -> None:
        super().__init__(learning_rate, weight_decay, moments=1, unknown=unknown)
        self.rho = require_fraction(rho, "rho")
        self.epsilon = epsilon

    def _step(self, gradient: Array, rate: float, state: OptimizerState) -> Array:
        (mean_square,) = state.moments
        mean_square *= self.rho
        mean_square += (1 - self.rho) * gradient * gradient
        gradient *= rate / np.sqrt(mean_square + self.epsilon)
        return gradient


class Adam(Optimizer):
    """Steps by the gradient's recent mean over its recent root mean square."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        *,
        weight_decay: float = 0.0,
        **unknown: Never,
    ) -> None:
        super().__init__(learning_rate, weight_decay, moments=2, unknown=unknown)
        self.beta_1 = require_fraction(beta_1, "beta_1")
        self.beta_2 = require_fraction(beta_2, "beta_2")
        self.epsilon = epsilon

    def _step(self, gradient: Array, rate: float, state: OptimizerState) -> Array:
        # The first and second moments are kept as decaying sums. The factors that make them means,
        # with the bias correction, are two scalars, which saves four passes over the weights.
        first, second = state.moments
        to_mean = (1 - self.beta_1) / (1 - self.beta_1**state.steps)
        to_rms = math.sqrt((1 - self.beta_2) / (1 - self.beta_2**state.steps))
        first *= self.beta_1
        first += gradient
        gradient *= gradient
        second *= self.beta_2
        second += gradient

        step = gradient
        np.sqrt(second, step)
        step += self.epsilon / to_rms
        np.divide(first, step, step)
        step *= rate * to_mean / to_rms
        return step


OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    "sgd": SGD,
    "momentum": lambda learning_rate=0.01, **options: SGD(learning_rate, 0.9, **options),
    "rmsprop": RMSprop,
    "adam": Adam,
}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name(__name__, name)
