"""A recurrent step run over whole sequences, and backpropagation through time.

See Werbos (1990), "Backpropagation Through Time: What It Does and How to Do It". Arrays have the
shape (steps, values, rows).
"""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array, as_array, traced
from tabtrain.core.layers.cells import Step, StepBackward
from tabtrain.core.matmul import matmul

# A gradient that fades over many steps would reach the subnormal floats, on which CPUs are
# many times slower. Adding this and taking it away again rounds those below about 1e-22 to zero.
_FLUSH, _STEPS_BETWEEN_FLUSHES = 1e-15, 4


class Unrolled:
    """Runs a step on `inputs @ kernel` at each time. Where the mask is false, the states stay."""

    def __init__(
        self,
        step: Step,
        inputs: Array,
        kernel: Array,
        states: Sequence[Array],
        mask: Array | None,
        is_recorded: bool,
    ) -> None:
        self._inputs, self._kernel, self._mask = inputs, kernel, mask
        self._backwards: list[StepBackward] = []
        self.outputs: list[Array] = []
        transposed = as_array(kernel.T, order="C")
        for time, x in enumerate(inputs):
            new, backward = step(matmul(transposed, x), *states)
            if mask is not None:
                new = [np.where(mask[time], *pair) for pair in zip(new, states, strict=True)]
            states = new
            self.outputs.append(states[0])
            if is_recorded:
                self._backwards.append(backward)
        self.states = states

    def backward(self, d_outputs: Array, d_states: Sequence[Array]) -> Sequence[Array]:
        """The first states' gradients, from those of the last few outputs and the last states."""
        shares = None if self._mask is None else self._mask.astype(self._kernel.dtype)
        d_projected, pending = [], list(d_outputs)
        for time in reversed(range(len(self._inputs))):
            if pending:
                d_states = [d_states[0] + pending.pop(), *d_states[1:]]
            backward = self._backwards.pop()
            if shares is None:
                d_step, *d_states = backward(*d_states)
            else:
                taken = [each * shares[time] for each in d_states]
                d_step, *earlier = backward(*taken)
                d_states = [a + (b - c) for a, b, c in zip(earlier, d_states, taken, strict=True)]
            d_projected.append(d_step)
            if time and not time % _STEPS_BETWEEN_FLUSHES and traced(d_step) is None:
                d_states = [each + _FLUSH - _FLUSH for each in d_states]
        self._d_projected = np.concatenate(d_projected[::-1], axis=1)
        return d_states

    def kernel_gradient(self) -> Array:
        """After `backward`, as is `inputs_gradient`."""
        inputs = self._inputs.transpose(1, 0, 2).reshape(len(self._kernel), -1)
        return matmul(inputs, self._d_projected.T)

    def inputs_gradient(self) -> Array:
        steps, width, rows = self._inputs.shape
        d_inputs = matmul(self._kernel, self._d_projected)
        return d_inputs.reshape(width, steps, rows).transpose(1, 0, 2)
