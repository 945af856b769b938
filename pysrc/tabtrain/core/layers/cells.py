"""One step of each recurrent layer, with its derivative, on plain arrays.

Every array has the shape (units, rows), so that each gate is one unbroken run of memory.

- SimpleRNN: Elman (1990), "Finding Structure in Time".
- LSTM: Hochreiter and Schmidhuber (1997), "Long Short-Term Memory", with the forget gate of Gers et
  al. (2000), "Learning to Forget: Continual Prediction with LSTM".
- GRU: Cho et al. (2014), "Learning Phrase Representations using RNN Encoder-Decoder for
  Statistical Machine Translation".
"""

from collections.abc import Callable, Sequence

import numpy as np

from tabtrain.core.activations import Activation
from tabtrain.core.arrays import Array, as_array
from tabtrain.core.matmul import column_sums, matmul

# From the gradient of each new state, to that of the projected inputs and of each earlier state.
StepBackward = Callable[..., Sequence[Array]]
# From the projected inputs and each state, to the new states, of which the first is the output.
Step = Callable[..., tuple[Sequence[Array], StepBackward]]


class Recurrence:
    """Multiplies the state by a recurrent kernel at every step, and keeps what its gradient needs.

    `kept` is a dropout mask, the same at every step, as in Gal and Ghahramani (2016), "A
    Theoretically Grounded Application of Dropout in Recurrent Neural Networks".
    """

    def __init__(self, kernel: Array, kept: Array | None) -> None:
        self._kernel, self._transposed = kernel, as_array(kernel.T, order="C")
        self._kept = kept
        self._states: list[Array] = []
        self._gradients: list[Array] = []

    def __call__(self, state: Array) -> Array:
        if self._kept is not None:
            state = state * self._kept
        self._states.append(state)
        return matmul(self._transposed, state)

    def backward(self, gradient: Array) -> Array:
        """The state's gradient. Call it once for each step, from the last to the first."""
        self._gradients.append(gradient)
        d_state = matmul(self._kernel, gradient)
        if self._kept is not None:
            d_state *= self._kept
        return d_state

    def weight_gradients(self) -> tuple[Array, Array]:
        """Of the kernel, and of a bias added to the products, each summed over all steps."""
        gradients = np.concatenate(self._gradients[::-1], axis=1)
        states = np.concatenate(self._states, axis=1)
        return matmul(gradients, states.T).T, column_sums(gradients.T)


def simple_step(recurrence: Recurrence, activation: Activation) -> Step:
    def step(projected: Array, h: Array) -> tuple[Sequence[Array], StepBackward]:
        z = recurrence(h)
        z += projected
        y = activation.forward(z)

        def backward(d_y: Array) -> Sequence[Array]:
            d_z = activation.backward(d_y, z, y)
            return d_z, recurrence.backward(d_z)

        return (y,), backward

    return step


def _blocks(units: int, count: int) -> list[slice]:
    return [slice(block * units, (block + 1) * units) for block in range(count)]


def lstm_step(recurrence: Recurrence, activation: Activation, gate: Activation, units: int) -> Step:
    """The blocks are the input gate, the forget gate, the candidate and the output gate."""
    first, second, third, fourth = _blocks(units, 4)

    def step(projected: Array, h: Array, c: Array) -> tuple[Sequence[Array], StepBackward]:
        z = recurrence(h)
        z += projected
        gates = gate.forward(z)  # the candidate's block too, which spares a second round of calls
        i, f, o, z_candidate = gates[first], gates[second], gates[fourth], z[third]
        candidate = activation.forward(z_candidate)
        new_c = f * c
        new_c += i * candidate
        squashed = activation.forward(new_c)

        def backward(d_h: Array, d_c: Array) -> Sequence[Array]:
            d_c = d_c + activation.backward(d_h * o, new_c, squashed)
            d_candidate = d_c * i
            d_gates = np.concatenate((d_c * candidate, d_c * c, d_candidate, d_h * squashed))
            d_z = gate.backward(d_gates, z, gates)
            d_z[third] = activation.backward(d_candidate, z_candidate, candidate)
            d_c *= f
            return d_z, recurrence.backward(d_z), d_c

        return (o * squashed, new_c), backward

    return step


def gru_step(
    for_gates: Recurrence,
    for_candidate: Recurrence,
    activation: Activation,
    gate: Activation,
    units: int,
    bias_before_reset: Array | None,
) -> Step:
    """The blocks are the update gate, the reset gate and the candidate.

    With a bias, the reset gate scales the state's product plus that bias. Without, the state.
    """
    first, second, third = _blocks(units, 3)
    both = slice(2 * units)

    def step(projected: Array, h: Array) -> tuple[Sequence[Array], StepBackward]:
        z_gates = for_gates(h)
        z_gates += projected[both]
        gates = gate.forward(z_gates)
        update, reset = gates[first], gates[second]
        if bias_before_reset is None:
            scaled, z = h, for_candidate(reset * h)
        else:
            scaled = for_candidate(h)
            scaled += bias_before_reset
            z = reset * scaled
        z += projected[third]
        candidate = activation.forward(z)
        change = h - candidate
        new_h = update * change
        new_h += candidate

        def backward(d_new: Array) -> Sequence[Array]:
            d_h = d_new * update
            d_z = activation.backward(d_new - d_h, z, candidate)
            if bias_before_reset is None:
                d_product = for_candidate.backward(d_z)
                d_h += d_product * reset
            else:
                d_product = d_z
                d_h += for_candidate.backward(d_z * reset)
            d_gates = np.concatenate((d_new * change, d_product * scaled))
            d_gates = gate.backward(d_gates, z_gates, gates)
            d_h += for_gates.backward(d_gates)
            return np.concatenate((d_gates, d_z)), d_h

        return (new_h,), backward

    return step
