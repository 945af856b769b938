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
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.placement import Placement
from tabtrain.core.tensor import Tensor

if TYPE_CHECKING:
    from tabtrain.core.device_model import DeviceModel
    from tabtrain.core.training import Training

_MOST_VALUES_AHEAD = 1 << 24  # of outputs that wait for their metrics
_BLOCK_VALUES = 1 << 23  # in all layers together, for one batch of a prediction
Batch = tuple[Any, list[Tensor]]  # outputs, and losses


class Offload:
    """The GPU runs ahead of the training loop, which then takes its results a batch at a time."""

    def __init__(self, training: Training, device: str) -> None:
        self.placement = Placement(training.model, device)
        self._training = training
        self._ahead: deque[Batch] = deque()
        self._may_stop = any(
            isinstance(each, EarlyStopping | LambdaCallback)
            or not type(each).__module__.startswith("tabtrain.")
            for each in training.callbacks
        )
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

        def run(gpu: DeviceModel) -> tuple[list[Batch], int]:
            # The CPU takes about a third as long to score a row as to train on it.
            return _forward(gpu, self._training.model, inputs, size)[0], len(inputs) // 3

        return self.placement.on_gpu(run)


def _batches(rows: Array, size: int) -> Array:
    """The whole batches, or else the last short one."""
    size = min(size, len(rows))
    return rows[: len(rows) // size * size].reshape(-1, size)


def _forward(
    gpu: DeviceModel,
    model: Any,
    inputs: Any,
    size: int | None,
    start: int = 0,
    seconds: float = math.inf,
) -> tuple[list[Batch], int]:
    """Batches from a row on, until the rows or the seconds run out, and how many rows they hold."""
    count = total = len(inputs) - start
    if size is None:  # equal batches, the last filled up with other rows, need only one program
        blocks = -(-len(inputs) // max(_BLOCK_VALUES // max(model.scratch_size(), 1), 1))
        size = -(-len(inputs) // blocks)
        total = -(-count // size) * size
    rows = np.arange(start, start + total) % len(inputs)
    deadline = perf_counter() + seconds
    gpu.push()
    results = gpu.forward([inputs], _batches(rows, size))
    while len(rest := rows[len(results) * size :]) and perf_counter() < deadline:
        results += gpu.forward([inputs], _batches(rest, size))
    gpu.pull()
    if total > count and not len(rest):
        results[-1] = map_nest(lambda each: each[: count - total], results[-1][0]), []
    return results, min(len(results) * size, count)


def predicted_blocks(
    model: Any, inputs: Any, device: str, on_cpu: Callable[[int], Any]
) -> list[Any]:
    """The outputs for runs of rows. `on_cpu` gives those of the block that begins at a row."""
    placement, done = Placement(model, device), 0
    blocks: list[Any] = []

    def on_gpu(gpu: DeviceModel) -> tuple[int, int]:
        batches, rows = _forward(gpu, model, inputs, None, done, placement.seconds_ahead)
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
