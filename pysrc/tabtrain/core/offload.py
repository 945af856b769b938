"""Training and prediction that may move to a GPU, and back, between any two batches."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.callbacks import EarlyStopping, LambdaCallback
from tabtrain.core.examples import arrays_of
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.placement import DISAGREEMENT, Placement, agree
from tabtrain.core.tensor import Tensor

if TYPE_CHECKING:
    from tabtrain.core.device_model import DeviceModel
    from tabtrain.core.training import Training

_MOST_VALUES_AHEAD = 1 << 24  # of outputs that wait for their metrics
_BLOCK_VALUES = 1 << 23  # in all layers together, for one batch of a prediction
# By default a GPU must first come this near to the CPU. An update is held to less, since Adam
# enlarges the rounding of a gradient that should be zero.
_OUTPUT_ERROR, _UPDATE_ERROR, _WEIGHT_ROUNDING = 0.01, 0.1, 1e-7
_CHECKED_ROWS = 8
Batch = tuple[Any, list[Tensor]]  # outputs, and losses


class Offload:
    """The GPU runs ahead of the training loop, which then takes its results a batch at a time."""

    def __init__(self, training: Training, device: str) -> None:
        has_own_callbacks = any(
            isinstance(each, LambdaCallback) or not type(each).__module__.startswith("tabtrain.")
            for each in training.callbacks
        )
        # Those may rewrite the examples between epochs.
        self.placement = Placement(training.model, device, keeps_examples=not has_own_callbacks)
        self._training = training
        self._ahead: deque[Batch] = deque()
        self._may_stop = has_own_callbacks or any(
            isinstance(each, EarlyStopping) for each in training.callbacks
        )
        self._is_trusted, self._validates = self.placement.is_required, True
        self._rows = 0  # trained on so far

    def _expected_rows(self) -> int:
        """A run that may be stopped is taken to last twice as long as it has, or this epoch."""
        training = self._training
        planned = len(training.inputs) * (training.epochs - training.epoch)
        return (
            min(planned, max(len(training.inputs), 2 * self._rows)) if self._may_stop else planned
        )

    def step(self, batch: int, order: Array | None) -> float:
        training, placement = self._training, self.placement
        start = batch * training.batch_size
        rows = min(training.batch_size, len(training.inputs) - start)
        self._rows += rows
        if placement.gpu and not self._is_trusted:
            return self._step_on_both(batch, order)
        if not self._ahead:
            self._ahead.extend(placement.on_gpu(lambda gpu: self._run(gpu, batch, order)) or ())
            training.history.device = "gpu" if self._ahead else "cpu"
        if not self._ahead:
            return placement.on_cpu(
                lambda: training.step(batch, order), rows, self._expected_rows()
            )
        outputs, (loss,) = self._ahead.popleft()
        if not math.isfinite(value := float(loss.data)):
            raise training.diverged()
        if training.tally.reads_outputs:
            picked = slice(start, start + rows) if order is None else order[start : start + rows]
            training.tally.observe(outputs, *(each[picked] for each in training.examples[1:]))
        training.tally.count(value, rows)
        return value

    def _step_on_both(self, batch: int, order: Array | None) -> float:
        """The CPU's update is kept. A driver's faults, like a trace's, would be silent."""
        training, size = self._training, self._training.batch_size
        rows = (np.arange(len(training.inputs)) if order is None else order)[batch * size :][:size]
        parameters = training.current_parameters()
        before, self._is_trusted = parameters.numpy(), True

        def run(gpu: DeviceModel) -> tuple[tuple[Array, Array], int]:
            gpu.push(parameters)
            ((_, (loss,)),) = gpu.train(training.examples, training.tally, rows[None], 0)
            return (loss.data, gpu.peek() - before), 0

        found, value = self.placement.on_gpu(run), training.step(batch, order)
        rounding = _WEIGHT_ROUNDING * float(np.linalg.norm(before))
        if found and not (
            agree(found[0], np.array(value), _OUTPUT_ERROR)
            and agree(found[1], parameters.data - before, _UPDATE_ERROR, rounding)
        ):
            self.placement.leave(DISAGREEMENT)
        return value

    def _run(self, gpu: DeviceModel, batch: int, order: Array | None) -> tuple[list[Batch], int]:
        """From this batch to the epoch's end, or to where the caller will look at the weights."""
        training, size = self._training, self._training.batch_size
        count = min(training.unwatched_batches, training.batches_per_epoch)
        order = np.arange(len(training.inputs)) if order is None else order
        rows = order[batch * size : (batch + int(count)) * size]
        gpu.push(training.current_parameters())
        results: list[Batch] = []
        deadline, values = perf_counter() + self.placement.seconds_ahead, 0
        while len(rest := rows[len(results) * size :]):
            new = gpu.train(training.examples, training.tally, _batches(rest, size), len(results))
            results += new
            values += len(new) * sum(math.prod(each.shape) for each in flatten(new[0][0]))
            is_enough = perf_counter() > deadline or values > _MOST_VALUES_AHEAD
            if is_enough or not math.isfinite(new[-1][1][0].data):
                break
        if not batch and math.isfinite(results[0][1][0].data):
            training.keep_checkpoint()
        gpu.pull(len(results))
        return results, min(len(results) * size, len(rows))

    def validation_batches(self, inputs: Any, size: int | None) -> list[Batch] | None:
        """Of this size, or of any. None leaves them to the CPU."""

        def run(gpu: DeviceModel) -> tuple[list[Batch] | None, int]:
            from tabtrain.gpu.nodes import UntraceableError  # late, as most runs never open a GPU

            try:
                batches, _ = _forward(self.placement, gpu, self._training.model, inputs, size)
            except UntraceableError:  # as when a layer samples: training may still stay there
                if self.placement.is_required:
                    raise
                self._validates = False
                return None, 0
            # The CPU takes about a third as long to score a row as to train on it.
            return batches, len(inputs) // 3

        return self.placement.on_gpu(run) if self._validates and self._is_trusted else None


def _batches(rows: Array, size: int) -> Array:
    """The whole batches, or else the last short one."""
    size = min(size, len(rows))
    return rows[: len(rows) // size * size].reshape(-1, size)


def _forward(
    placement: Placement,
    gpu: DeviceModel,
    model: Any,
    inputs: Any,
    size: int | None,
    start: int = 0,
    seconds: float = math.inf,
) -> tuple[list[Batch], int]:
    """Batches from a row on, until the rows or the seconds run out, and how many rows they hold."""
    count = total = len(inputs) - start
    checked = slice(start, start + (size or _CHECKED_ROWS))
    if size is None:  # equal batches, the last filled up with other rows, need only one program
        width = model.scratch_size() + sum(
            math.prod(e.shape[1:]) for e in flatten(arrays_of(inputs))
        )
        blocks = -(-len(inputs) // max(_BLOCK_VALUES // width, 1))
        size = -(-len(inputs) // blocks)
        total = -(-count // size) * size
    rows = np.arange(start, start + total) % len(inputs)
    deadline = perf_counter() + seconds
    gpu.push()
    results = gpu.forward([inputs], _batches(rows, size))
    if not placement.is_required:
        _require_agreement(results[0][0], model.outputs_and_losses(inputs[checked])[0])
    while len(rest := rows[len(results) * size :]) and perf_counter() < deadline:
        results += gpu.forward([inputs], _batches(rest, size))
    if total > count and not len(rest):
        results[-1] = map_nest(lambda each: each[: count - total], results[-1][0]), []
    return results, min(len(results) * size, count)


def _require_agreement(outputs: Any, expected: Any) -> None:
    from tabtrain.gpu.nodes import UntraceableError

    for ours, theirs in zip(flatten(outputs), flatten(expected), strict=True):
        rows = min(len(ours), len(theirs))
        if not agree(ours.data[:rows], theirs.data[:rows], _OUTPUT_ERROR):
            raise UntraceableError(DISAGREEMENT)


def predicted_blocks(
    model: Any, inputs: Any, device: str, on_cpu: Callable[[int], Any]
) -> list[Any]:
    """The outputs for runs of rows. `on_cpu` gives those of the block that begins at a row."""
    placement, done = Placement(model, device), 0
    blocks: list[Any] = []

    def on_gpu(gpu: DeviceModel) -> tuple[int, int]:
        batches, rows = _forward(placement, gpu, model, inputs, None, done, placement.seconds_ahead)
        blocks.extend(outputs for outputs, _ in batches)
        return rows, rows

    try:
        while done < len(inputs):
            if not (rows := placement.on_gpu(on_gpu)):
                rows = min(model.block_rows(), len(inputs) - done)
                blocks.append(placement.on_cpu(partial(on_cpu, done), rows, len(inputs) - done))
            done += rows
        return blocks
    finally:
        placement.close()
