"""Recurrent layers, which read sequences of shape (rows, steps, features) a step at a time."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from tabtrain.core.arrays import Array, as_array, require_count, require_fraction, traced
from tabtrain.core.functions import ActivationFunction, find_activation, linear
from tabtrain.core.layers.base import Layer, LayerOptions, Shape, find_regularizer
from tabtrain.core.layers.cells import Recurrence, Step, gru_step, lstm_step, simple_step
from tabtrain.core.layers.elementwise import dropout_mask
from tabtrain.core.layers.initializers import Initializer, known_initializer
from tabtrain.core.layers.through_time import Unrolled
from tabtrain.core.memory import require_memory, require_row
from tabtrain.core.tape import current_tape
from tabtrain.core.tensor import Tensor, record
from tabtrain.errors import TabtrainError

# Opening a file runs each layer once. A step then takes as long as this many values do elsewhere.
_VALUES_OF_A_STEP = 2048
_COPIES_OF_A_GATE = 7  # that training keeps for each step, gradients included


class Recurrent(Layer):
    """The whole sequence is one recorded operation, and its cost is linear in the length."""

    input_spec: Shape = (None, "steps", "features")
    blocks = 1  # of `units` columns in each kernel
    state_count = 1
    bias: Tensor  # without use_bias, constant zeros
    _steps = 1

    def __init__(
        self,
        units: int,
        activation: str | ActivationFunction | None = "tanh",
        use_bias: bool = True,
        kernel_initializer: str | Initializer = "glorot_uniform",
        recurrent_initializer: str | Initializer = "orthogonal",
        bias_initializer: str | Initializer = "zeros",
        kernel_regularizer: object = None,
        recurrent_regularizer: object = None,
        bias_regularizer: object = None,
        *,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,  # Keras's choice of speed, which changes no result
        zero_output_for_mask: bool = False,
        **options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**options)
        if stateful:
            raise TabtrainError(
                f"{self.label} cannot be stateful in Tabtrain. Take its states with "
                "return_state=True, and pass them back as initial_state=."
            )
        self.units = require_count(units, "units")
        self.activation = self._elementwise(activation)
        self.use_bias = bool(use_bias)
        self.kernel_initializer = known_initializer(kernel_initializer)
        self.recurrent_initializer = known_initializer(recurrent_initializer)
        self.bias_initializer = known_initializer(bias_initializer)
        self.kernel_regularizer = find_regularizer(kernel_regularizer)
        self.recurrent_regularizer = find_regularizer(recurrent_regularizer)
        self.bias_regularizer = find_regularizer(bias_regularizer)
        self.dropout = require_fraction(dropout, "dropout")
        self.recurrent_dropout = require_fraction(recurrent_dropout, "recurrent_dropout")
        self.return_sequences, self.return_state = bool(return_sequences), bool(return_state)
        self.go_backwards = bool(go_backwards)
        self.zero_output_for_mask = bool(zero_output_for_mask)

    def _elementwise(self, name: str | ActivationFunction | None) -> ActivationFunction | None:
        activation = find_activation(name)
        if activation and activation.name.endswith("softmax"):
            raise TabtrainError(
                f"{self.label} expects an activation of single values, such as tanh, but got "
                f'{activation.name}. Follow it with Dense(classes, "softmax").'
            )
        return activation

    def _bias_shape(self) -> tuple[int, ...]:
        return (self.blocks * self.units,)

    def build(self, input_shape: Shape) -> None:
        super().require_shape(input_shape)
        features, width = input_shape[-1], self.blocks * self.units
        self.input_spec = (None, "steps", features)
        self.kernel = self.add_weight(
            (features, width),
            self.kernel_initializer,
            regularizer=self.kernel_regularizer,
            name="kernel",
        )
        self.recurrent_kernel = self.add_weight(
            (self.units, width),
            self.recurrent_initializer,
            regularizer=self.recurrent_regularizer,
            name="recurrent_kernel",
        )
        shape = self._bias_shape()
        if self.use_bias:
            self.bias = self.add_weight(
                shape, self.bias_initializer, regularizer=self.bias_regularizer, name="bias"
            )
        else:
            self.bias = Tensor(np.zeros(shape, self.kernel.dtype))

    def require_shape(self, shape: Shape) -> None:
        super().require_shape(shape)
        self._steps = require_count(shape[1], f"the number of steps for {self.label}")

    def scratch_size(self) -> int:
        return self._steps * self.units

    def compute_mask(self, inputs: Tensor, mask: Array | None = None) -> Array | None:
        return mask if self.return_sequences else None

    def _step(self, rows: int, kept: Array | None) -> tuple[Step, list[Recurrence]]:
        """The step, and the products that it makes with the recurrent kernel's columns."""
        raise NotImplementedError

    def _bias_gradient(self, of_projection: Array, of_recurrences: Sequence[Array]) -> Array:
        return of_projection

    def _projection_bias(self) -> Array:
        return self.bias.data

    def _first_states(self, given: Tensor | Sequence[Tensor] | None, rows: int) -> list[Tensor]:
        shape = rows, self.units
        if given is None:
            return [Tensor(np.zeros(shape, self.kernel.dtype))] * self.state_count
        states = [given] if isinstance(given, Tensor) else list(map(self._as_tensor, given))
        if [each.shape for each in states] != [shape] * self.state_count:
            raise TabtrainError(
                f"{self.label} expects initial_state to be {self.state_count} of shape "
                f"(rows, {self.units}), but got {[each.shape for each in states]}."
            )
        return states

    def _dropout(self, rate: float, shape: Shape, training: bool) -> Array | None:
        if not (training and rate):
            return None
        return dropout_mask(self.random, shape, rate, self.kernel.dtype)

    def call(
        self,
        sequences: Tensor,
        initial_state: Tensor | Sequence[Tensor] | None = None,
        mask: Array | None = None,
        training: bool = False,
    ) -> Tensor | tuple[Tensor, ...]:
        if mask is not None and mask.shape != sequences.shape[:2]:
            raise TabtrainError(
                f"{self.label} expects a mask of shape {sequences.shape[:2]}, with a value for "
                f"each step, but got {mask.shape}."
            )
        steps = sequences.shape[1]
        values = steps * max(self.blocks * self.units, _VALUES_OF_A_STEP)
        require_row(values, 1, f"A sequence of {steps:,} steps for {self.label}")
        states = self._first_states(initial_state, len(sequences))
        order = slice(None, None, -1 if self.go_backwards else 1)
        mask = None if mask is None else mask[:, order]
        results = self._run(sequences, order, states, mask, training)
        count = self.state_count * self.return_state
        outputs = results[:, :-count] if count else results
        if mask is not None and self.zero_output_for_mask:
            outputs = outputs * mask[:, -outputs.shape[1] :, None]
        if not self.return_sequences:
            outputs = outputs.reshape(len(sequences), self.units)
        return (outputs, *(results[:, at] for at in range(-count, 0))) if count else outputs

    def _run(
        self,
        sequences: Tensor,
        order: slice,
        states: list[Tensor],
        mask: Array | None,
        training: bool,
    ) -> Tensor:
        """Along the second axis: every output or the last, and then the states if wanted."""
        rows, steps, features = sequences.shape
        like = traced(self.kernel.data)
        # A last feature of 1 brings the bias into the product with the kernel.
        inputs = np.ones((steps, features + 1, rows), self.kernel.dtype, like=like)
        inputs[order, :-1] = sequences.data.transpose(1, 2, 0)
        kernel = np.concatenate((self.kernel.data, self._projection_bias()[None]))
        kept = self._dropout(self.dropout, (features, rows), training)
        if kept is not None:
            inputs[:, :-1] *= kept
        kept_state = self._dropout(self.recurrent_dropout, (self.units, rows), training)
        step, recurrences = self._step(rows, kept_state)
        first = [as_array(each.data.T, kernel.dtype, "C") for each in states]
        is_recorded = current_tape.get() is not None
        if is_recorded:
            require_memory(
                _COPIES_OF_A_GATE * steps * rows * kernel[0].nbytes,
                f"Training {self.label} on {rows:,} sequences of {steps:,} steps",
                "Use a smaller batch_size, shorter sequences or fewer units.",
            )
        run = Unrolled(step, inputs, kernel, first, None if mask is None else mask.T, is_recorded)
        outputs = run.outputs if self.return_sequences else run.outputs[-1:]
        count = len(outputs)

        def backward(gradient: Array) -> list[Array | None]:
            gradient = as_array(gradient.transpose(1, 2, 0), order="C")
            d_states = list(gradient[count:]) or [np.zeros_like(each) for each in first]
            d_states = list(run.backward(gradient[:count], d_states))
            d_kernel = run.kernel_gradient()
            d_recurrent, d_biases = zip(*(e.weight_gradients() for e in recurrences), strict=True)
            d_inputs = None
            if sequences.tracked:
                d_inputs = run.inputs_gradient()[order, :-1]
                d_inputs = (d_inputs if kept is None else d_inputs * kept).transpose(2, 0, 1)
            return [
                d_kernel[:-1],
                np.concatenate(d_recurrent, axis=1),
                self._bias_gradient(d_kernel[-1], d_biases),
                d_inputs,
                *(each.T for each in d_states),
            ]

        results = np.array([*outputs, *(run.states if self.return_state else ())], like=like)
        sources = self.kernel, self.recurrent_kernel, self.bias, sequences, *states
        return record(results.transpose(2, 0, 1), sources, backward)


class SimpleRNN(Recurrent):
    """state = activation(inputs @ kernel + state @ recurrent_kernel + bias)"""

    def _step(self, rows: int, kept: Array | None) -> tuple[Step, list[Recurrence]]:
        recurrence = Recurrence(self.recurrent_kernel.data, kept)
        return simple_step(recurrence, self.activation or linear), [recurrence]


class LSTM(Recurrent):
    """Long short-term memory. Its states are the output and the cell.

    >>> import tabtrain as tt
    >>> outputs, h, c = tt.LSTM(4, return_sequences=True, return_state=True)(np.ones((2, 9, 3)))
    >>> outputs.shape, c.shape
    ((2, 9, 4), (2, 4))
    """

    blocks = 4
    state_count = 2

    def __init__(
        self,
        units: int,
        activation: str | ActivationFunction | None = "tanh",
        recurrent_activation: str | ActivationFunction | None = "sigmoid",
        use_bias: bool = True,
        kernel_initializer: str | Initializer = "glorot_uniform",
        recurrent_initializer: str | Initializer = "orthogonal",
        bias_initializer: str | Initializer = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: object = None,
        recurrent_regularizer: object = None,
        bias_regularizer: object = None,
        *,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        zero_output_for_mask: bool = False,
        **options: Unpack[LayerOptions],
    ) -> None:
        initializers = kernel_initializer, recurrent_initializer, bias_initializer
        penalties = kernel_regularizer, recurrent_regularizer, bias_regularizer
        super().__init__(
            units,
            activation,
            use_bias,
            *initializers,
            *penalties,
            dropout=dropout,
            recurrent_dropout=recurrent_dropout,
            return_sequences=return_sequences,
            return_state=return_state,
            go_backwards=go_backwards,
            stateful=stateful,
            unroll=unroll,
            zero_output_for_mask=zero_output_for_mask,
            **options,
        )
        self.recurrent_activation = self._elementwise(recurrent_activation)
        self.unit_forget_bias = bool(unit_forget_bias)

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        if self.use_bias and self.unit_forget_bias:  # so that it starts by remembering
            self.bias.data[self.units : 2 * self.units] = 1

    def _step(self, rows: int, kept: Array | None) -> tuple[Step, list[Recurrence]]:
        recurrence = Recurrence(self.recurrent_kernel.data, kept)
        activations = self.activation or linear, self.recurrent_activation or linear
        return lstm_step(recurrence, *activations, self.units), [recurrence]


class GRU(Recurrent):
    """Gated recurrent unit. With reset_after, the bias has a row for each of the two kernels."""

    blocks = 3

    def __init__(
        self,
        units: int,
        activation: str | ActivationFunction | None = "tanh",
        recurrent_activation: str | ActivationFunction | None = "sigmoid",
        use_bias: bool = True,
        kernel_initializer: str | Initializer = "glorot_uniform",
        recurrent_initializer: str | Initializer = "orthogonal",
        bias_initializer: str | Initializer = "zeros",
        kernel_regularizer: object = None,
        recurrent_regularizer: object = None,
        bias_regularizer: object = None,
        *,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        zero_output_for_mask: bool = False,
        reset_after: bool = True,
        **options: Unpack[LayerOptions],
    ) -> None:
        initializers = kernel_initializer, recurrent_initializer, bias_initializer
        penalties = kernel_regularizer, recurrent_regularizer, bias_regularizer
        super().__init__(
            units,
            activation,
            use_bias,
            *initializers,
            *penalties,
            dropout=dropout,
            recurrent_dropout=recurrent_dropout,
            return_sequences=return_sequences,
            return_state=return_state,
            go_backwards=go_backwards,
            stateful=stateful,
            unroll=unroll,
            zero_output_for_mask=zero_output_for_mask,
            **options,
        )
        self.recurrent_activation = self._elementwise(recurrent_activation)
        self.reset_after = bool(reset_after)

    def _bias_shape(self) -> tuple[int, ...]:
        return (2, 3 * self.units) if self.reset_after else (3 * self.units,)

    def _projection_bias(self) -> Array:
        if not self.reset_after:
            return self.bias.data
        total, gates = self.bias.data[0].copy(), slice(2 * self.units)
        total[gates] += self.bias.data[1, gates]
        return as_array(total)

    def _bias_gradient(self, of_projection: Array, of_recurrences: Sequence[Array]) -> Array:
        if not self.reset_after:
            return of_projection
        return np.stack([of_projection, np.concatenate(of_recurrences)])

    def _step(self, rows: int, kept: Array | None) -> tuple[Step, list[Recurrence]]:
        cut = 2 * self.units
        kernel = self.recurrent_kernel.data
        gates, candidate = Recurrence(kernel[:, :cut], kept), Recurrence(kernel[:, cut:], kept)
        activations = self.activation or linear, self.recurrent_activation or linear
        bias = self.bias.data[1, cut:, None].repeat(rows, axis=1) if self.reset_after else None
        return gru_step(gates, candidate, *activations, self.units, bias), [gates, candidate]
