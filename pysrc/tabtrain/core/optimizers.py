"""Optimizers, which turn a gradient into a change of the weights.

- Momentum: Polyak (1964), "Some methods of speeding up the convergence of iteration methods".
- Nesterov's momentum: Sutskever et al. (2013), "On the importance of initialization and momentum
  in deep learning".
- RMSprop: Tieleman and Hinton (2012), lecture 6.5 of "Neural Networks for Machine Learning".
- Adam: Kingma and Ba (2015), "Adam: A Method for Stochastic Optimization".
- AMSGrad: Reddi et al. (2018), "On the Convergence of Adam and Beyond".
- Weight decay: Loshchilov and Hutter (2019), "Decoupled Weight Decay Regularization".
- Clipping: Pascanu et al. (2013), "On the difficulty of training recurrent neural networks".
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Never

import numpy as np

from tabtrain.core.arrays import Array, require_fraction, to_floats, traced
from tabtrain.core.configurable import Configurable, make, require_amount
from tabtrain.core.keras_differences import no_such_name, refuse_options
from tabtrain.core.kernels import with_kernel
from tabtrain.core.tape import variable_gradients
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

if TYPE_CHECKING:
    from tabtrain.core import schedules

__all__ = ["SGD", "Adam", "AdamW", "Optimizer", "RMSprop", "schedules"]

# A number, or a function from the count of updates made so far to one.
Rate = float | Callable[[int], float]

# A dead unit's moments decay into subnormal numbers, which many processors crawl on. So values
# well above those are flushed to zero, seldom enough for the extra pass to cost nothing.
_FLUSH_BELOW, _FLUSH_EVERY = 1e-30, 64


@dataclass(slots=True)
class OptimizerState:
    """An optimizer's state for one variable: its moment estimates, and the updates so far."""

    moments: list[Array]
    steps: int = 0


class Optimizer(Configurable):
    """weight_decay shrinks every weight by that share of the rate at each step.

    clipnorm limits the length of each variable's gradient, global_clipnorm that of all of them
    together, and clipvalue the size of each number.
    """

    moment_count = 0

    def __init__(
        self,
        learning_rate: Rate,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        *,
        name: str | None = None,
        **unknown: Never,
    ) -> None:
        refuse_options(type(self).__name__, unknown)
        if isinstance(learning_rate, Mapping):
            from tabtrain.core import schedules

            learning_rate = schedules.get(learning_rate)
        if not callable(learning_rate) and not require_amount(learning_rate, "learning_rate"):
            raise TabtrainError(
                f"Expected a learning_rate above 0, but got {learning_rate!r}. Try 0.01."
            )
        self.learning_rate = learning_rate
        self.weight_decay = require_amount(weight_decay or 0, "weight_decay")
        limits = {"clipnorm": clipnorm, "clipvalue": clipvalue, "global_clipnorm": global_clipnorm}
        if sum(each is not None for each in limits.values()) > 1:
            raise TabtrainError("Expected at most one of clipnorm, clipvalue and global_clipnorm.")
        self.clipnorm, self.clipvalue, self.global_clipnorm = (
            None if each is None else require_amount(each, key) for key, each in limits.items()
        )
        self.name = name or type(self).__name__.lower()
        self.state: dict[Tensor, OptimizerState] = {}

    @property
    def iterations(self) -> int:
        """How many updates it has made."""
        return max((each.steps for each in self.state.values()), default=0)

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
        self.apply_gradients(zip(gradient_of.values(), gradient_of, strict=True))
        return Tensor(value.data)

    def apply_gradients(self, grads_and_vars: Iterable[tuple[object, Tensor]]) -> None:
        """Make one update from pairs of a gradient and its variable."""
        pairs = []
        for given, variable in grads_and_vars:
            gradient = to_floats(given, variable.dtype, "a gradient").copy("K")
            if not getattr(variable, "is_variable", False) or gradient.shape != variable.shape:
                raise TabtrainError("Expected pairs of a gradient and a variable, of one shape.")
            pairs.append((gradient, variable))
        if self.global_clipnorm:
            factor = _shortening([gradient for gradient, _ in pairs], self.global_clipnorm)
            for gradient, _ in pairs:
                gradient *= factor
        for gradient, variable in pairs:
            self.update(variable, gradient)

    def state_of(self, variable: Tensor) -> OptimizerState:
        if variable not in self.state:
            zeros = [np.zeros_like(variable.data) for _ in range(self.moment_count)]
            self.state[variable] = OptimizerState(zeros)
        return self.state[variable]

    def rate_at(self, steps: int) -> float:
        rate = self.learning_rate
        return float(rate(steps)) if callable(rate) else rate

    def update(self, variable: Tensor, gradient: Array) -> None:
        """Change a variable in place. The gradient is overwritten, to save allocations."""
        weights = variable.data
        state = self.state.get(variable) or self.state_of(variable)
        rate = self.rate_at(state.steps)
        state.steps += 1
        if self.clipvalue:
            np.clip(gradient, -self.clipvalue, self.clipvalue, gradient)
        elif self.global_clipnorm:
            gradient *= _shortening([gradient], self.global_clipnorm)
        elif self.clipnorm:
            bounds = getattr(variable, "bounds", None)  # of a model's variables, end to end
            parts = [gradient] if bounds is None else np.split(gradient, bounds[1:-1])
            parts = [each * _shortening([each], self.clipnorm) for each in parts]
            gradient[...] = np.concatenate(parts, None).reshape(gradient.shape)
        if self.weight_decay:
            weights *= 1 - rate * self.weight_decay
        self._step(weights, gradient, rate, state)
        if traced(weights) is None and state.steps % _FLUSH_EVERY == 0:  # GPUs do not crawl
            for moment in state.moments:
                moment[np.abs(moment) < _FLUSH_BELOW] = 0

    def change_rate(self, rate: float) -> None:
        """Set the learning rate for the gradients that are still to come."""
        self.learning_rate = rate

    def reset(self) -> None:
        """Drop the running averages and step counts."""
        self.state.clear()

    def _step(self, weights: Array, gradient: Array, rate: float, state: OptimizerState) -> None:
        raise NotImplementedError


def _shortening(gradients: list[Array], limit: float) -> Any:
    """The factor that brings their joint length within the limit."""
    length = np.sqrt(sum(np.square(each, dtype=np.float64).sum() for each in gradients))
    return (limit / np.maximum(length, limit)).astype(gradients[0].dtype)


class SGD(Optimizer):
    """Gradient descent. With momentum, it follows a decaying sum of the gradients."""

    def __init__(
        self,
        learning_rate: Rate = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(
            learning_rate, weight_decay, clipnorm, clipvalue, global_clipnorm, **options
        )
        self.momentum, self.nesterov = require_fraction(momentum, "momentum"), bool(nesterov)
        self.moment_count = 1 if momentum else 0

    def change_rate(self, rate: float) -> None:
        # The velocity is multiplied by the rate when it is used, but earlier gradients keep theirs.
        if self.momentum and rate and not self.nesterov and not callable(self.learning_rate):
            for state in self.state.values():
                state.moments[0] *= self.learning_rate / rate
        super().change_rate(rate)

    def _step(self, weights: Array, gradient: Array, rate: float, state: OptimizerState) -> None:
        if self.nesterov:  # as in Keras, the velocity then includes the rate
            gradient *= rate
        velocity = gradient
        if self.momentum:
            (velocity,) = state.moments
            velocity *= self.momentum
            velocity += gradient
        if self.nesterov:
            weights -= gradient + self.momentum * velocity
        else:
            _descend(weights, velocity, rate, gradient)


@with_kernel
def _descend(weights: Array, direction: Array, rate: float, spare: Array) -> Array:
    weights -= np.multiply(direction, rate, spare)
    return weights


class RMSprop(Optimizer):
    """Divides each gradient by its recent root mean square, or if centered by its deviation."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(
            learning_rate, weight_decay, clipnorm, clipvalue, global_clipnorm, **options
        )
        self.rho = require_fraction(rho, "rho")
        self.momentum = require_fraction(momentum, "momentum")
        self.epsilon, self.centered = require_amount(epsilon, "epsilon"), bool(centered)
        self.moment_count = 1 + self.centered + bool(momentum)

    def _step(self, weights: Array, gradient: Array, rate: float, state: OptimizerState) -> None:
        mean_square = state.moments[0]
        mean_square *= self.rho
        mean_square += (1 - self.rho) * gradient * gradient
        if self.centered:
            mean = state.moments[1]
            mean += (1 - self.rho) * (gradient - mean)
            mean_square = np.maximum(mean_square - mean * mean, 0)
        gradient *= rate / np.sqrt(mean_square + self.epsilon)
        velocity = gradient
        if self.momentum:
            velocity = state.moments[-1]
            velocity *= self.momentum
            velocity += gradient
        weights -= velocity


class Adam(Optimizer):
    """Steps by the gradient's recent mean over its recent root mean square.

    With epsilon_hat, epsilon is added before the bias correction, as in Keras and in section 2 of
    the paper.
    """

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        *,
        epsilon_hat: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(
            learning_rate, weight_decay, clipnorm, clipvalue, global_clipnorm, **options
        )
        self.beta_1 = require_fraction(beta_1, "beta_1")
        self.beta_2 = require_fraction(beta_2, "beta_2")
        self.epsilon, self.amsgrad = require_amount(epsilon, "epsilon"), bool(amsgrad)
        self.epsilon_hat = bool(epsilon_hat)
        self.moment_count = 2 + self.amsgrad

    def _step(self, weights: Array, gradient: Array, rate: float, state: OptimizerState) -> None:
        # The first and second moments are kept as decaying sums. The factors that make them means,
        # with the bias correction, are two scalars, which saves four passes over the weights.
        first, second = state.moments[:2]
        to_mean = (1 - self.beta_1) / (1 - self.beta_1**state.steps)
        to_rms = ((1 - self.beta_2) / (1 - self.beta_2**state.steps)) ** 0.5
        _accumulate_moments(first, second, gradient, self.beta_1, self.beta_2, gradient)
        if self.amsgrad:
            second = np.maximum(second, state.moments[2], out=state.moments[2])
        epsilon = self.epsilon / (math.sqrt(1 - self.beta_2) if self.epsilon_hat else to_rms)
        _descend_by_moments(weights, first, second, epsilon, rate * to_mean / to_rms, gradient)


@with_kernel
def _accumulate_moments(
    first: Array, second: Array, gradient: Array, beta_1: float, beta_2: float, spare: Array
) -> Array:
    first *= beta_1
    first += gradient
    second *= beta_2
    second += np.multiply(gradient, gradient, spare)
    return second


@with_kernel
def _descend_by_moments(
    weights: Array, first: Array, second: Array, epsilon: float, rate: float, spare: Array
) -> Array:
    step = np.sqrt(second, spare)
    step += epsilon
    return _descend(weights, np.divide(first, step, spare), rate, spare)


class AdamW(Adam):
    """Adam with weight decay, which comes second among its arguments."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        weight_decay: float = 0.004,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        *,
        epsilon_hat: bool = True,
        **options: Any,
    ) -> None:
        options["epsilon_hat"] = epsilon_hat
        clips = clipnorm, clipvalue, global_clipnorm
        super().__init__(
            learning_rate, beta_1, beta_2, epsilon, amsgrad, weight_decay, *clips, **options
        )


OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    "sgd": SGD,
    "momentum": lambda learning_rate=0.01, **options: SGD(learning_rate, 0.9, **options),
    "rmsprop": RMSprop,
    "adam": Adam,
}


def get(wanted: object) -> Optimizer:
    """From a name, an object or a description."""
    found: Optimizer = (
        wanted
        if isinstance(wanted, Optimizer)
        else make(OPTIMIZERS | {"adamw": AdamW}, wanted, "optimizer")
    )
    return found


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "schedules":
            from tabtrain.core import schedules

            return schedules
        raise no_such_name(__name__, name)
