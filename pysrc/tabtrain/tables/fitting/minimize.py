"""L-BFGS, which solves small smooth convex problems to the last digits."""

from collections import deque
from collections.abc import Callable

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps

# Gives the value and the gradient at a point.
Objective = Callable[[Array], Steps[tuple[float, Array]]]


def minimize(
    objective: Objective,
    start: Array,
    precondition: Callable[[Array], Array],
    evaluations: int,
    tolerance: float,
) -> Steps[Array]:
    """Stops when a step gains less than `tolerance` times the value, or evaluations run out."""
    point = start
    value, gradient = yield from objective(point)
    pairs: deque[tuple[Array, Array, float]] = deque(maxlen=12)
    step = precondition(gradient)
    for done in range(evaluations):
        expected = float(np.vdot(gradient, step))
        if expected <= tolerance * abs(value):
            break
        yield done / evaluations
        new_value, new_gradient = yield from objective(point - step)
        if not new_value <= value - 1e-4 * expected:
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
    """The gradient times the inverse Hessian that the recent steps imply."""
    direction, shares = gradient, []
    for step, change, curvature in reversed(pairs):
        shares.append(np.vdot(step, direction) / curvature)
        direction = direction - shares[-1] * change
    direction = precondition(direction)
    if pairs:
        _, change, curvature = pairs[-1]
        direction = direction * (curvature / np.vdot(change, precondition(change)))
    for (step, change, curvature), share in zip(pairs, reversed(shares), strict=True):
        direction = direction + step * (share - np.vdot(change, direction) / curvature)
    return direction
