"""Small objects that watch a training run and may stop it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Never

from tabtrain.core.arrays import Array, choose, require_count
from tabtrain.core.keras_differences import no_such_name, refuse_options
from tabtrain.core.tensor import Variable
from tabtrain.errors import TabtrainError

if TYPE_CHECKING:
    from tabtrain.core.model import Sequential
    from tabtrain.core.training import Training

Logs = dict[str, float]


class Callback:
    """Override any hook. Batches and epochs count from 0. self.training.stop() ends the run."""

    training: Training
    model: Sequential

    def __init_subclass__(cls) -> None:
        hooks = [name for name in vars(Callback) if name.startswith("on_")]
        for name in vars(cls):
            if name.startswith("on_") and name not in hooks:
                raise TabtrainError(
                    f"{cls.__name__}.{name} would never run. The hooks are {', '.join(hooks)}."
                )

    def on_train_begin(self) -> None:
        pass

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        pass

    def on_batch_end(self, batch: int, logs: Logs) -> None:
        pass

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        pass

    def on_train_end(self) -> None:
        pass


class LambdaCallback(Callback):
    """A callback made of functions that take (number, logs)."""

    def __init__(
        self,
        on_epoch_end: Callable[[int, Logs], object] | None = None,
        on_batch_end: Callable[[int, Logs], object] | None = None,
        **unknown: Never,
    ) -> None:
        refuse_options("LambdaCallback", unknown)
        hooks = {"on_epoch_end": on_epoch_end, "on_batch_end": on_batch_end}
        vars(self).update({name: hook for name, hook in hooks.items() if hook})


class EarlyStopping(Callback):
    """Stops after `patience` epochs without improvement, and goes back to the best weights."""

    def __init__(
        self,
        monitor: str = "val_loss",
        patience: int = 10,
        min_delta: float = 0.0,
        restore_best_weights: bool = True,
        *,
        mode: str = "auto",
        verbose: int = 0,
        **unknown: Never,
    ) -> None:
        refuse_options("EarlyStopping", unknown)
        self.monitor = monitor
        self.patience = require_count(patience, "patience", least=0)
        self.min_delta = min_delta
        self.restore_best_weights = restore_best_weights
        self.verbose = verbose
        directions = {"auto": monitor.endswith(("accuracy", "acc")), "min": False, "max": True}
        self._higher_is_better = choose(directions, mode, "mode")
        self.on_train_begin()

    def on_train_begin(self) -> None:
        self.best_epoch = 0
        self._best = math.inf
        self._best_weights: list[tuple[Variable, Array]] = []

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.monitor not in logs:
            raise TabtrainError(
                f"EarlyStopping watches {self.monitor!r}, but this run has only {', '.join(logs)}. "
                'Pass validation_split to fit, or use monitor="loss".'
            )
        score = -logs[self.monitor] if self._higher_is_better else logs[self.monitor]
        if score < self._best - self.min_delta:
            self._best, self.best_epoch = score, epoch
            if self.restore_best_weights:
                variables = [each for each, _ in self._best_weights] or self.model.variables
                self._best_weights = [(each, each.numpy()) for each in variables]
        elif epoch - self.best_epoch >= self.patience:
            self.training.stop()

    def on_train_end(self) -> None:
        for variable, values in self._best_weights:
            variable.assign(values)
        if self.verbose:
            print(f"The best {self.monitor} was in epoch {self.best_epoch + 1}.")


class PrintProgress(Callback):
    """Prints the first and last epoch, and at most one a second between them."""

    def on_train_begin(self) -> None:
        self._printed_epoch = 0
        self._printed_at = -math.inf

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if time.monotonic() - self._printed_at >= 1:
            self._print()

    def on_train_end(self) -> None:
        if self._printed_epoch != self.training.epoch:
            self._print()

    def _print(self) -> None:
        run = self.training
        self._printed_epoch, self._printed_at = run.epoch, time.monotonic()
        last = (f"{name} {values[-1]:.4g}" for name, values in run.history.history.items())
        print(f"epoch {run.epoch}/{run.epochs}", *last, sep="  ")


# Makers of callbacks that every fit gets. The console adds its live chart here.
watchers: list[Callable[[], Callback]] = []


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name(__name__, name)
