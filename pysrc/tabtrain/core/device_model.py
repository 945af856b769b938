"""A network's variables on a GPU, with its steps traced from the same code that the CPU runs."""

from __future__ import annotations

import copy
import math
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.device_batches import Examples, Outputs
from tabtrain.core.examples import tensors_of
from tabtrain.core.layers.base import added_losses, training_random
from tabtrain.core.optimizers import OptimizerState
from tabtrain.core.parameters import Parameters, gradients_of
from tabtrain.core.purity import is_stock, label_of, no_side_effects, settings_of
from tabtrain.core.randomness import Random, Shape
from tabtrain.core.tape import differentiate
from tabtrain.core.tensor import Tensor, Variable
from tabtrain.errors import TabtrainError
from tabtrain.gpu.array_functions import random_words
from tabtrain.gpu.device import Device
from tabtrain.gpu.memory import MOST_WORDS, Resident
from tabtrain.gpu.nodes import UntraceableError, values_of
from tabtrain.gpu.per_step import PerStep
from tabtrain.gpu.replay import BranchError, Replay
from tabtrain.gpu.step import Step


class _TracedRandom(Random):
    def __init__(self, seed: int, state: Any) -> None:
        self.seed, self._state = seed, state

    def bits(self, shape: Shape) -> Any:
        sizes = (shape,) if isinstance(shape, int) else shape
        return random_words(self._state, math.prod(sizes)).reshape(sizes)

    def uniform(self, shape: Shape, low: float = 0.0, high: float = 1.0) -> Any:
        # In float32 the largest would round up to 1.
        return np.minimum(super().uniform(shape), 1 - 2**-24) * (high - low) + low


class DeviceModel:
    """The host's arrays stay the true ones, so a lost device loses nothing.

    `push` sends the arrays that have changed there, and `pull` brings back what steps have changed.
    It serves one set of examples for `train`, and one for `forward`.
    """

    def __init__(self, model: Any, device: Device, keeps_examples: bool) -> None:
        self._model, self._device, self._keeps_examples = model, device, keeps_examples
        self._parameters: Parameters | None = None  # once it trains
        self._state: Resident | None = None
        self._outline: object = None
        self._examples: dict[str, tuple[Examples, Any]] = {}
        self._replays: dict[object, tuple[Replay, Outputs]] = {}
        self._changed: set[int] = set()
        self.compilations = 0

    def _parts(self) -> list[object]:
        """All whose code a step runs."""
        model = self._model
        parts = [*model.with_inner_layers(), *(each for _, each in model.regularized_weights())]
        parts += filter(None, [each.activity_regularizer for each in model.with_inner_layers()])
        if self._parameters is not None:
            parts += [model.optimizer, *(head.loss for head in model.objective.heads if head.loss)]
        return parts

    def _host_arrays(self) -> list[Array]:
        arrays = [each.data for each in self._variables]
        if self._parameters is not None:
            arrays += [*self._optimizer_state().moments, self._model.random.state]
        return arrays

    def _optimizer_state(self) -> OptimizerState:
        found: OptimizerState = self._model.optimizer.state_of(self._parameters)
        return found

    def push(self, parameters: Parameters | None = None) -> None:
        if self._model.dtype != np.float32:
            raise UntraceableError(f"the model is {self._model.dtype}, and GPUs have only float32")
        if parameters is not None:
            self._parameters = parameters
        flat = [] if self._parameters is None else [self._parameters]
        members = {each for one in flat for each in one.members}
        self._variables: list[Variable] = [
            *flat,
            *(e for e in self._model.variables if e not in members),
        ]
        arrays, parts = self._host_arrays(), self._parts()
        outline = list(map(id, self._variables)), [e.shape for e in arrays], settings_of(parts)
        # Users' own code may read anything, so it is traced again each time.
        self._own_parts = [each for each in parts if not is_stock(each)]
        self._checked: set[object] = set()
        if self._state is None or outline != self._outline:
            self._free_state()
            self._state, self._outline = Resident(self._device, arrays), outline
            self._sent = [each.copy() for each in arrays]
        for at, values in enumerate(arrays):
            if not np.array_equal(values, self._sent[at]):
                self._state.write(at, values)
                self._sent[at] = values.copy()

    def peek(self) -> Array:
        """The trainable weights as steps have left them. The model's own stay as they are."""
        if self._state and (changed := sorted(self._changed)):
            for at, words in zip(changed, self._state.read(changed), strict=True):
                old = self._sent[at]
                self._sent[at] = values_of(words, old.dtype.kind).reshape(old.shape)
        self._changed.clear()
        return self._sent[0]

    def pull(self, updates: int) -> None:
        changed, arrays = list(self._changed), self._host_arrays()
        self.peek()
        for at in changed:
            arrays[at][...] = self._sent[at]
        self._model.random.state = arrays[-1]
        self._optimizer_state().steps += updates

    def train(self, examples: Sequence[Any], tally: Any, batches: Array, done: int) -> list[Any]:
        """For the first few batches, the outputs if metrics need them, and the loss.

        `done` counts the updates since `push`.
        """

        def update(state: list[Any], apply: Any, batch: Sequence[Any]) -> tuple[Any, list[Tensor]]:
            model, parameters, kept = self._model, self._parameters, []
            assert parameters is not None
            random, added = _TracedRandom(model.seed, state[-1]), list[Tensor]()
            added_losses.set(added)
            training_random.set(random)

            def batch_loss(inputs: Any, targets: Any, weights: Any = None) -> Tensor:
                kept.append(apply(inputs, random))
                loss: Tensor = copy.copy(tally).loss(kept[0], targets, weights, added)
                return loss

            with _counting_steps(model.optimizer, parameters, state[len(self._variables) : -1]):
                loss, gradient_of = differentiate(batch_loss, *batch)
                gradients = gradients_of(parameters.members, gradient_of, model)
                model.optimizer.update(parameters, np.concatenate(gradients, None))
            return kept[0] if tally.reads_outputs else [], [loss]

        return self._run(update, examples, batches, self._optimizer_state().steps + done)

    def forward(self, examples: Sequence[Any], batches: Array) -> list[Any]:
        """For the first few batches, the outputs and what add_loss was given."""

        def forward(state: list[Any], apply: Any, batch: Sequence[Any]) -> tuple[Any, list[Tensor]]:
            added_losses.set(added := list[Tensor]())
            before = [each.node for each in state]
            outputs = apply(batch[0], None)
            if before != [each.node for each in state]:  # it would count rows that only fill up
                raise UntraceableError("changes a weight outside training")
            return outputs, added

        return self._run(forward, examples, batches, 0)

    def _run(self, function: Any, given: Sequence[Any], batches: Array, step: int) -> list[Any]:
        key = function.__name__, batches.shape[1]
        if key not in self._replays or (self._own_parts and key not in self._checked):
            self._compile(key, function, given, batches.shape[1])
        replay, outputs = self._replays[key]
        self._changed.update(replay.step.changed)
        try:
            return list(map(outputs.rebuilt, replay.run(batches, step)))
        except BranchError as error:
            # If it was a check of the inputs, the CPU says what is wrong with them.
            self._model(tensors_of(given[0][error.rows]))
            raise UntraceableError(f"{label_of(error.callers)} {error}") from None

    def _compile(self, key: object, function: Any, given: Sequence[Any], rows: int) -> None:
        assert self._state is not None
        if function.__name__ not in self._examples:
            examples = Examples(self._model, given)
            fits = examples.may_stay and sum(e.size for e in examples.arrays) < MOST_WORDS
            stays = fits and self._keeps_examples
            source = Resident(self._device, examples.arrays) if stays else examples.arrays
            self._examples[function.__name__] = examples, source
        examples, source = self._examples[function.__name__]
        outputs = Outputs()

        def traced(state: list[Any], batch: list[Any]) -> list[Any]:
            with no_side_effects(self._own_parts), self._standing_in(state), _named_failures():
                return outputs.flattened(*function(state, examples.apply, examples.packed(batch)))

        step = Step(traced, self._sent, examples.arrays, rows, isinstance(source, Resident))
        self._checked.add(key)
        if key in self._replays:
            if step.is_same_as(self._replays[key][0].step):
                return
            self._device.free(self._replays.pop(key)[0].handles)
        if self._own_parts:
            again = Step(traced, self._sent, examples.arrays, rows, isinstance(source, Resident))
            if not step.is_same_as(again):
                raise UntraceableError(
                    f"{label_of(self._own_parts[::-1])} does something else each time"
                )
        self.compilations += 1
        self._replays[key] = Replay(self._device, step, self._state, source), outputs

    @contextmanager
    def _standing_in(self, state: list[Any]) -> Iterator[None]:
        """Traced arrays take the place of the variables' values."""
        stand_ins = dict(zip(self._variables, state, strict=False))
        if self._parameters is not None:
            parts = np.split(state[0], self._parameters.bounds[1:-1])
            members = zip(self._parameters.members, parts, strict=True)
            stand_ins |= {each: part.reshape(each.shape) for each, part in members}
        real = {each: each.data for each in stand_ins}
        try:
            for variable, values in stand_ins.items():
                variable.data = values
            yield
            for variable, values in zip(self._variables, state, strict=False):
                values[...] = variable.data  # in case it was given a new array
        finally:
            for variable, values in real.items():
                variable.data = values

    def _free_state(self) -> None:
        for replay, _ in self._replays.values():
            self._device.free(replay.handles)
        self._replays.clear()
        if self._state:
            self._device.free(self._state.buffers)
        self._state = None

    def close(self) -> None:
        self._free_state()
        for _, source in self._examples.values():
            self._device.free(getattr(source, "buffers", ()))
        self._examples.clear()


@contextmanager
def _counting_steps(optimizer: Any, parameters: Parameters, moments: list[Any]) -> Iterator[None]:
    """Its count of steps and its learning rate differ at each replay, whoever reads them."""
    real = optimizer.learning_rate, optimizer.state
    steps: Any = PerStep(lambda step: step)
    optimizer.learning_rate = PerStep(lambda step: optimizer.rate_at(step))
    optimizer.state = {parameters: OptimizerState(moments, steps)}
    try:
        yield
    finally:
        optimizer.learning_rate, optimizer.state = real


@contextmanager
def _named_failures() -> Iterator[None]:
    """Code that is right on the CPU may still need real arrays."""
    try:
        yield
    except TabtrainError:
        raise
    except Exception as error:
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        label = label_of([frame.f_locals.get("self") for frame in reversed(frames)])
        what = error if isinstance(error, UntraceableError) else f"needs real arrays ({error})"
        raise UntraceableError(f"{label} {what}") from error
