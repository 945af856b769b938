"""Small objects that watch a training run and may stop it."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Never

from tabtrain.core.arrays import Array, choose, require_count, require_fraction
from tabtrain.core.configurable import require_amount
from tabtrain.core.history import History, shown
from tabtrain.core.keras_differences import no_such_name, refuse_options
from tabtrain.core.tensor import Variable
from tabtrain.errors import TabtrainError

if TYPE_CHECKING:
    from tabtrain.core.model import Model
    from tabtrain.core.training import Training

__all__ = [
    "Callback",
    "EarlyStopping",
    "History",
    "LambdaCallback",
    "LearningRateScheduler",
    "ReduceLROnPlateau",
]

Logs = dict[str, float]
Hook = Callable[..., object]


class Callback:
    """Override any hook. Batches and epochs count from 0. self.training.stop() ends the run."""

    training: Training
    model: Model
    params: dict[str, Any]  # epochs, steps and verbose

    def __init_subclass__(cls) -> None:
        for name, hook in dict(vars(cls)).items():
            if name.startswith("on_"):
                _require_hook(cls.__name__, name)
                if inspect.isfunction(hook) and len(inspect.signature(hook).parameters) == 1:
                    setattr(cls, name, lambda self, *_, hook=hook: hook(self))

    def on_train_begin(self, logs: Logs | None = None) -> None:
        pass

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        pass

    def on_batch_begin(self, batch: int, logs: Logs) -> None:
        pass

    def on_train_batch_begin(self, batch: int, logs: Logs) -> None:
        self.on_batch_begin(batch, logs)

    def on_batch_end(self, batch: int, logs: Logs) -> None:
        pass

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self.on_batch_end(batch, logs)

    def on_test_begin(self, logs: Logs | None = None) -> None:
        pass

    def on_test_end(self, logs: Logs | None = None) -> None:
        pass

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        pass

    def on_train_end(self, logs: Logs | None = None) -> None:
        pass


def _require_hook(owner: str, name: str) -> None:
    hooks = [each for each in vars(Callback) if each.startswith("on_")]
    if name not in hooks:
        raise TabtrainError(f"{owner}.{name} would never run. The hooks are {', '.join(hooks)}.")


def listening(callbacks: Iterable[Callback], hook: str) -> list[Hook]:
    """Of a batch's hook, such as on_train_batch_end, just those that do something."""
    found = []
    for callback in callbacks:
        for name in (hook, hook.replace("_train_", "_")):
            method = getattr(callback, name)
            if getattr(method, "__func__", None) is not vars(Callback)[name]:
                found.append(method)
                break
    return found


class LambdaCallback(Callback):
    """A callback made of functions, which take what the hooks of the same names take."""

    def __init__(
        self,
        on_epoch_begin: Hook | None = None,
        on_epoch_end: Hook | None = None,
        on_train_begin: Hook | None = None,
        on_train_end: Hook | None = None,
        on_train_batch_begin: Hook | None = None,
        on_train_batch_end: Hook | None = None,
        **others: Hook | None,
    ) -> None:
        hooks = others | {
            "on_epoch_begin": on_epoch_begin,
            "on_epoch_end": on_epoch_end,
            "on_train_begin": on_train_begin,
            "on_train_end": on_train_end,
            "on_train_batch_begin": on_train_batch_begin,
            "on_train_batch_end": on_train_batch_end,
        }
        for name, hook in hooks.items():
            _require_hook("LambdaCallback", name)
            if hook:
                setattr(self, name, hook)


class _Monitor(Callback):
    """Follows the best value of something that is logged."""

    def __init__(self, monitor: str, mode: str, min_delta: float, patience: int) -> None:
        self.monitor, self.min_delta = monitor, require_amount(abs(min_delta), "min_delta")
        self.patience = require_count(patience, "patience", least=0)
        self._higher_is_better = choose({"auto": None, "min": False, "max": True}, mode, "mode")
        self.on_train_begin()

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.best: float | None = None
        self.wait = 0

    def _current(self, logs: Logs) -> float:
        if self.monitor not in logs:
            raise TabtrainError(
                f"{type(self).__name__} watches {self.monitor!r}, but this run has only "
                f'{", ".join(logs)}. Pass validation_split to fit, or use monitor="loss".'
            )
        if self._higher_is_better is None:
            self._higher_is_better = self._direction()
        return logs[self.monitor]

    def _direction(self) -> bool:
        """That of the compiled metric, whose name may follow val_ or an output's name."""
        known: dict[str, bool | None] = {"loss": False, "accuracy": True, "acc": True}
        metrics: Iterable[Any] = self.model.metrics
        for metric in metrics:
            if getattr(metric, "higher_is_better", None) is not None:
                known[metric.name] = metric.higher_is_better
        names = [name for name in known if f"_{self.monitor}".endswith(f"_{name}")]
        if not names:
            raise TabtrainError(
                f"{type(self).__name__} cannot tell whether {self.monitor!r} should rise or fall. "
                'Pass mode="max" or mode="min".'
            )
        return bool(known[max(names, key=len)])

    def _beats(self, value: float, other: float | None) -> bool:
        if other is None:
            return not math.isnan(value)
        if self._higher_is_better:
            return value > other + self.min_delta
        return value < other - self.min_delta


class EarlyStopping(_Monitor):
    """Stops after `patience` epochs without improvement, and goes back to the best weights."""

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0.0,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = True,
        start_from_epoch: int = 0,
        **unknown: Never,
    ) -> None:
        refuse_options("EarlyStopping", unknown)
        super().__init__(monitor, mode, min_delta, patience)
        self.verbose, self.baseline = verbose, baseline
        self.restore_best_weights = restore_best_weights
        self.start_from_epoch = require_count(start_from_epoch, "start_from_epoch", least=0)

    def on_train_begin(self, logs: Logs | None = None) -> None:
        super().on_train_begin()
        self.best_epoch = self.stopped_epoch = 0
        self._best_weights: list[tuple[Variable, Array]] = []

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        current = self._current(logs)
        if epoch < self.start_from_epoch:
            return
        self.wait += 1
        if self._beats(current, self.best):
            self.best, self.best_epoch = current, epoch
            if self.restore_best_weights:
                variables = [each for each, _ in self._best_weights] or self.model.variables
                self._best_weights = [(each, each.numpy()) for each in variables]
            if self._beats(current, self.baseline):
                self.wait = 0
        elif self.wait >= self.patience:
            self.stopped_epoch = epoch
            self.model.stop_training = True

    def on_train_end(self, logs: Logs | None = None) -> None:
        for variable, values in self._best_weights:
            variable.assign(values)
        if self.verbose:
            print(f"The best {self.monitor} was in epoch {self.best_epoch + 1}.")


def _learning_rate(callback: Callback) -> float:
    rate = callback.model.optimizer.learning_rate
    if callable(rate):
        raise TabtrainError(
            f"{type(callback).__name__} sets the learning rate, but the optimizer's follows a "
            "schedule. Give the optimizer a number."
        )
    return rate


def _set_learning_rate(callback: Callback, rate: float, epoch: int, verbose: int) -> None:
    callback.model.optimizer.change_rate(require_amount(rate, "the learning rate"))
    if verbose:
        print(f"The learning rate is {rate:.4g} from epoch {epoch + 1}.")


class ReduceLROnPlateau(_Monitor):
    """Multiplies the learning rate by `factor` after `patience` epochs without improvement."""

    def __init__(
        self,
        monitor: str = "val_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0.0,
        **unknown: Never,
    ) -> None:
        refuse_options("ReduceLROnPlateau", unknown)
        super().__init__(monitor, mode, min_delta, patience)
        self.factor, self.verbose = require_fraction(factor, "factor"), verbose
        self.cooldown = require_count(cooldown, "cooldown", least=0)
        self.min_lr = require_amount(min_lr, "min_lr")

    def on_train_begin(self, logs: Logs | None = None) -> None:
        super().on_train_begin()
        self._cooling = 0  # epochs left

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        logs["learning_rate"] = rate = _learning_rate(self)
        current = self._current(logs)
        self._cooling = max(self._cooling - 1, 0)
        if self._beats(current, self.best):
            self.best, self.wait = current, 0
        elif not self._cooling:
            self.wait += 1
            if self.wait >= self.patience and rate > self.min_lr:
                lower = max(rate * self.factor, self.min_lr)
                _set_learning_rate(self, lower, epoch + 1, self.verbose)
                self._cooling, self.wait = self.cooldown, 0


class LearningRateScheduler(Callback):
    """Sets each epoch's learning rate to schedule(epoch, rate), or to schedule(epoch)."""

    def __init__(self, schedule: Callable[..., float], verbose: int = 0) -> None:
        self.schedule, self.verbose = schedule, verbose
        self._count = min(len(inspect.signature(schedule).parameters), 2)

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        rate = self.schedule(*(epoch, _learning_rate(self))[: self._count])
        _set_learning_rate(
            self, rate.item() if hasattr(rate, "item") else rate, epoch, self.verbose
        )

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        logs["learning_rate"] = _learning_rate(self)


class PrintProgress(Callback):
    """Prints the first and last epoch, and at most one a second between them."""

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self._unprinted: Logs | None = None
        self._printed_at = -math.inf

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self._unprinted = logs
        if time.monotonic() - self._printed_at >= 1:
            self.on_train_end()

    def on_train_end(self, logs: Logs | None = None) -> None:
        if self._unprinted is not None:
            values = (f"{name} {shown(value)}" for name, value in self._unprinted.items())
            print(f"epoch {self.training.epoch}/{self.training.epochs}", *values, sep="  ")
            self._unprinted, self._printed_at = None, time.monotonic()


# Makers of callbacks that every fit gets. The console adds its live chart here.
watchers: list[Callable[[], Callback]] = []


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise no_such_name(__name__, name)
