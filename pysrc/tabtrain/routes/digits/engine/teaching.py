"""Learning from a visitor's own digits without forgetting everyone else's.

This is fine-tuning with rehearsal: Robins (1995), "Catastrophic Forgetting, Rehearsal and
Pseudorehearsal".
"""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.losses import cross_entropy
from tabtrain.core.optimizers import Adam
from tabtrain.core.sequential import Sequential
from tabtrain.core.tensor import Tensor
from tabtrain.drawn.examples import Examples
from tabtrain.steps import Steps

_RATE = 0.0002  # small, so that the other digits are hardly disturbed
_MOST_STEPS = 150  # in case the label is one that it cannot learn
_TARGET_PROBABILITY = 0.9
# A batch has copies of the newest digit, some earlier ones, and training images.
_NEWEST, _EARLIER, _REHEARSED = 4, 8, 52


def teach(model: Sequential, taught: Sequence[tuple[Array, int]], train: Examples) -> Steps[None]:
    """Take small steps until the last of the taught images is read as its digit."""
    image, digit = taught[-1]
    optimizer = Adam(_RATE)

    def loss() -> Tensor:
        earlier = model.random.permutation(len(taught) - 1)[:_EARLIER]
        images, digits = zip(*[taught[-1]] * _NEWEST, *(taught[at] for at in earlier), strict=True)
        rows = model.random.integers(_REHEARSED, len(train.inputs))
        outputs = model(np.vstack([*images, train.inputs[rows]]), training=True)
        return cross_entropy([*digits, *train.targets[rows]], outputs)

    for step in range(_MOST_STEPS):
        if model.predict(image)[0, digit] >= _TARGET_PROBABILITY:
            break
        optimizer.minimize(loss)
        yield step / _MOST_STEPS
