"""Preconditioned L-BFGS (Liu and Nocedal 1989), with a backtracking line search."""

from collections import deque
from collections.abc import Callable

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps

_MEMORY = 12  # steps, from which the Hessian is estimated
_ARMIJO = 1e-4  # the usual share of the expected decrease that a step must reach
# Gives the value and the gradient at a point.
Objective = Callable[[Array], Steps[tuple[float, Array]]]


def lbfgs(
    objective: Objective,
    start: Array,
    precondition: Callable[[Array], Array],
    evaluations: int,
    tolerance: float,
) -> Steps[Array]:
    """Stops when a step gains less than `tolerance` times the value, or evaluations run out."""
    point = start
    value, gradient = yield from objective(point)
    pairs: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    step = precondition(gradient)
    for done in range(evaluations):
        expected = float(np.vdot(gradient, step))
        if expected <= tolerance * abs(value):
            break
        yield done / evaluations
        new_value, new_gradient = yield from objective(point - step)
        if not new_value <= value - _ARMIJO * expected:
            step = step / 3
            continue
        change = gradient - new_gradient
        if (curvature := float(np.vdot(step, change))) > 0:
            pairs.append((step, change, curvature))
        point, value, gradient = point - step, new_value, new_gradient
        step = _direction(gradient, pairs, precondition)
    return point


def _direction(
    gradient: Array,
    pairs: deque[tuple[Array, Array, float]],
    precondition: Callable[[Array], Array],
) -> Array:
    """The two-loop recursion: the gradient times the inverse Hessian that the steps imply."""
    direction, alphas = gradient, []
    for step, change, curvature in reversed(pairs):
        alphas.append(np.vdot(step, direction) / curvature)
        direction = direction - alphas[-1] * change
    direction = precondition(direction)
    if pairs:
        _, change, curvature = pairs[-1]
        direction = direction * (curvature / np.vdot(change, precondition(change)))
    for (step, change, curvature), alpha in zip(pairs, reversed(alphas), strict=True):
        direction = direction + step * (alpha - np.vdot(change, direction) / curvature)
    return direction
