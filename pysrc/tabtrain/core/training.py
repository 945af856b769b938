"""The training loop. There is only this one, and it can be advanced a batch at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.core.arrays import Array, require_count, require_fraction
from tabtrain.core.callbacks import Callback, Logs
from tabtrain.core.history import History
from tabtrain.core.randomness import Random
from tabtrain.core.tape import differentiate
from tabtrain.core.tensor import Tensor
from tabtrain.errors import DivergedError, TabtrainError

if TYPE_CHECKING:
    from tabtrain.core.model import Sequential


class Training:
    """One run of Sequential.fit, which takes the same arguments.

    The weights do not depend on how the run is sliced:

    >>> import tabtrain as tt
    >>> model = tt.Sequential([tt.Dense(1)], seed=0)
    >>> model.compile("sgd", "mse")
    >>> training = tt.Training(model, [1, 2, 3], [5, 7, 9], epochs=10)
    >>> training.advance(batches=4)
    >>> training.epoch, training.done
    (4, False)
    """

    def __init__(
        self,
        model: Sequential,
        inputs: object,
        targets: object,
        *,
        epochs: int = 1,
        batch_size: int = 32,
        validation_split: float = 0.0,
        validation_data: tuple[object, object] | None = None,
        shuffle: bool = True,
        callbacks: Sequence[Callback] = (),
    ) -> None:
        self.model = model
        self.epochs = require_count(epochs, "epochs", least=0)
        self.batch_size = require_count(batch_size, "batch_size")
        self.inputs, self.targets = model.checked(inputs, targets)
        self.validation = None if validation_data is None else model.checked(*validation_data)
        self._shuffle = shuffle
        if require_fraction(validation_split, "validation_split"):
            self._hold_out(validation_split)
        self.batches_per_epoch = -(-len(self.inputs) // self.batch_size)
        self.history = History()
        self.epoch = 0  # completed epochs
        self.batches = 0  # completed updates
        self.batch_loss = math.nan  # of the latest batch, before its update
        self.done = False
        self._stopping = False
        self._callbacks = list(callbacks)
        for callback in self._callbacks:
            if not isinstance(callback, Callback):
                raise TabtrainError(
                    f"Expected a tabtrain.Callback, but got {callback!r}. "
                    "Wrap a function as tabtrain.LambdaCallback(on_epoch_end=function)."
                )
        self._loop = self._run()

    def advance(self, batches: int | None = None) -> None:
        """Make this many updates, or all that remain."""
        with np.errstate(all="ignore"):  # overflow is caught below, as divergence
            for _ in islice(self._loop, batches):
                pass

    def __iter__(self) -> Iterator[Training]:
        """Advance by one batch per iteration."""
        while not self.done:
            self.advance(1)
            yield self

    def stop(self) -> None:
        """End the run when the current epoch ends."""
        self._stopping = True

    def _hold_out(self, share: float) -> None:
        if self.validation is not None:
            raise TabtrainError("Got both validation_split and validation_data. Pass only one.")
        count = len(self.inputs)
        kept = int(count * (1 - share))
        if not 0 < kept < count:
            raise TabtrainError(
                f"validation_split={share} leaves {kept} of {count} rows to train on and "
                f"{count - kept} to validate. Pass more rows or another share."
            )
        # A stream of its own, so that every fit of one model holds out the same rows.
        stream = Random(self.model.seed, "validation")
        order = stream.permutation(count) if self._shuffle else np.arange(count)
        self.validation = self.inputs[order[kept:]], self.targets[order[kept:]]
        self.inputs, self.targets = self.inputs[order[:kept]], self.targets[order[:kept]]

    def _epoch_batches(self) -> Iterator[tuple[Array, Array]]:
        inputs, targets, size = self.inputs, self.targets, self.batch_size
        starts = range(0, len(inputs), size)
        if self._shuffle and len(starts) > 1:
            order = self.model.random.permutation(len(inputs))
            for start in starts:
                rows = order[start : start + size]
                yield inputs.take(rows, 0), targets.take(rows, 0)
        else:
            for start in starts:
                yield inputs[start : start + size], targets[start : start + size]

    def _run(self) -> Iterator[None]:
        model, callbacks = self.model, self._callbacks
        parameters, variables, metrics = model.parameters, model.variables, model.metrics
        update, compute_loss = model.optimizer.update, model.loss.compute
        weights = parameters.data
        gradient = np.empty_like(weights)
        last_finite = weights.copy()
        totals: Logs = {}

        def batch_loss(inputs: Array, targets: Array) -> Tensor:
            outputs = model.forward(Tensor(inputs), model.random, model.activates_for_loss)
            for name, metric in metrics.items():
                totals[name] += metric(targets, outputs.data) * len(inputs)
            return compute_loss(targets, outputs)

        for callback in callbacks:
            callback.training = self
            callback.on_train_begin()
        while self.epoch < self.epochs and not self._stopping:
            if self.epoch:
                yield
            totals = dict.fromkeys(("loss", *metrics), 0.0)
            for batch, (inputs, targets) in enumerate(self._epoch_batches()):
                if batch:
                    yield
                loss, found = differentiate(batch_loss, inputs, targets)
                value = float(loss.data)
                if not math.isfinite(value):
                    raise self._diverge(last_finite)
                if not batch:
                    last_finite[...] = weights
                np.concatenate([found[each].ravel() for each in variables], out=gradient)
                update(parameters, gradient)
                self.batch_loss = value
                self.batches += 1
                totals["loss"] += value * len(inputs)
                for callback in callbacks:
                    callback.on_batch_end(batch, {"loss": value})
            if not math.isfinite(weights.dot(weights)):
                raise self._diverge(last_finite)
            self._end_epoch(totals)
        self.done = True
        for callback in callbacks:
            callback.on_train_end()

    def _end_epoch(self, totals: Logs) -> None:
        rows = len(self.inputs)
        logs = {name: total / rows for name, total in totals.items()}
        if self.validation is not None:
            for name, value in self.model.scores(*self.validation).items():
                logs[f"val_{name}"] = value
        self.history.append(logs)
        self.epoch += 1
        for callback in self._callbacks:
            callback.on_epoch_end(self.epoch - 1, logs)

    def _diverge(self, last_finite: Array) -> DivergedError:
        self.done = True
        self.model.parameters.assign(last_finite)
        self.model.optimizer.forget()
        return DivergedError(
            f"Training diverged in epoch {self.epoch + 1}: the numbers grew past what a float can "
            "hold. The last finite weights were kept. Lower the learning rate, or scale the data."
        )
