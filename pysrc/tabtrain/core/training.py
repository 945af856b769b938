"""The one training loop: mini-batch gradient descent, which can be advanced a batch at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextvars import copy_context
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core.arrays import Array, require_count, require_fraction
from tabtrain.core.callbacks import Callback, Logs, listening
from tabtrain.core.devices import may_use_gpu
from tabtrain.core.examples import Several, class_weights, take_rows, tensors_of
from tabtrain.core.history import History
from tabtrain.core.layers.base import added_losses, training_random
from tabtrain.core.memory import COPIES_OF_A_WEIGHT, require_memory
from tabtrain.core.parameters import Parameters, gradients_of
from tabtrain.core.randomness import Random
from tabtrain.core.tape import differentiate
from tabtrain.core.tensor import Tensor
from tabtrain.errors import DivergedError, TabtrainError

if TYPE_CHECKING:
    from tabtrain.core.model import Model
    from tabtrain.core.offload import Offload

_COPIES_OF_AN_OUTPUT = 4  # before and after its activation, and the gradient of each


class Training:
    """One run of Model.fit, which takes the same arguments. Here the CPU is the default device.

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
        model: Model,
        x: object,
        y: object,
        *,
        epochs: int = 1,
        batch_size: int = 32,
        validation_split: float = 0.0,
        validation_data: Sequence[object] | None = None,
        shuffle: bool = True,
        class_weight: Mapping[int, float] | None = None,
        sample_weight: object = None,
        callbacks: Sequence[Callback] = (),
        initial_epoch: int = 0,
        validation_batch_size: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.model: Any = model  # of whichever kind it was given
        self.epochs = require_count(epochs, "epochs", least=0)
        self.batch_size = require_count(batch_size, "batch_size")
        self.examples = self._checked(x, y, sample_weight)
        self.validation: tuple[Any, ...] | None = None
        if validation_data is not None:
            if not isinstance(validation_data, Sequence) or len(validation_data) not in (2, 3):
                raise TabtrainError("Expected validation_data to be (x, y) or (x, y, weights).")
            self.validation = self._checked(*validation_data)
        self._shuffle, self._random = shuffle, model.random
        if require_fraction(validation_split, "validation_split"):
            self._hold_out(validation_split)
        self.inputs, self.targets = self.examples[:2]
        if class_weight is not None:
            self._weigh_classes(class_weight)
        self._validation_batch_size = require_count(
            validation_batch_size or batch_size, "validation_batch_size"
        )
        self._added: list[Tensor] = []  # by add_loss, in the latest batch
        self.tally = model.objective.tally()
        self._gather_variables()
        self._require_memory()
        self.batches_per_epoch = -(-len(self.inputs) // self.batch_size)
        self.history = History()
        self.history.params = {"epochs": self.epochs, "steps": self.batches_per_epoch}
        self.epoch = require_count(initial_epoch, "initial_epoch", least=0)  # completed epochs
        self.batches = 0  # completed updates
        self.batch_loss = math.nan  # of the latest batch, before its update
        self.done = self._stopping = False
        self.callbacks = list(callbacks)
        for callback in self.callbacks:
            if not isinstance(callback, Callback):
                raise TabtrainError(
                    f"Expected a tabtrain.Callback, but got {callback!r}. "
                    "Wrap a function as tabtrain.LambdaCallback(on_epoch_end=function)."
                )
        self._offload: Offload | None = None
        rows = min(self.batch_size, len(self.inputs))
        if may_use_gpu(device, rows, self._gradient.size, model.scratch_size()):
            from tabtrain.core import offload  # late, as no lesson needs it

            self._offload = offload.Offload(self, device)
        self._last_batch = math.inf  # of the present call of advance
        self._loop = self._run()

    @property
    def notice(self) -> str:
        """Why it is not on the GPU, if it tried that."""
        return self._offload.placement.notice if self._offload else ""

    @property
    def unwatched_batches(self) -> float:
        """How many updates may follow before other code can look at the model."""
        return 1 if self._before_batch or self._after_batch else self._last_batch - self.batches

    def advance(self, batches: int | None = None) -> None:
        """Make this many updates, or all that remain."""
        self._last_batch = math.inf if batches is None else self.batches + batches
        with np.errstate(all="ignore"):  # overflow is caught below, as divergence
            for _ in islice(self._loop, batches):
                pass

    def __iter__(self) -> Iterator[Training]:
        """Advance by one batch per iteration."""
        while not self.done:
            self.advance(1)
            yield self

    def free_gpu(self) -> None:
        """For a run that is put aside unfinished. If it goes on, it takes the memory again."""
        if self._offload and self._offload.placement.gpu:
            self._offload.placement.gpu.close()

    def stop(self) -> None:
        """End the run when the current epoch ends."""
        self._stopping = True

    def _checked(self, x: object, y: object, weights: object = None) -> tuple[Any, ...]:
        """Inputs, targets and, if there are any, the weights of the rows."""
        inputs, targets = self.model.checked(x, y)
        weights = self.model.objective.checked_weights(weights, len(inputs))
        return (inputs, targets) if weights is None else (inputs, targets, weights)

    def _weigh_classes(self, class_weight: Mapping[int, float]) -> None:
        if isinstance(self.targets, Several):
            raise TabtrainError(
                "class_weight needs a model with one output. Pass a sample_weight for each."
            )
        objective = self.model.objective
        weights = class_weights(class_weight, self.targets, objective.heads[0].shape[-1])
        weights = math.prod(self.examples[2:], start=weights)
        self.examples = *self.examples[:2], objective.checked_weights(weights, len(self.inputs))

    def _gather_variables(self) -> None:
        """Find what training changes: the trainable weights, as one variable, and any state."""
        variables = self.model.variables
        self._parameters: Parameters = self.model.parameters_among(variables)
        if not self._parameters.members:
            raise TabtrainError(
                "The model has no weights to train. Give it a layer that has some, or unfreeze one."
            )
        self._gradient = np.empty_like(self._parameters.data)
        spans = pairwise(self._parameters.bounds.tolist())
        self._gradient_parts = [
            (variable, self._gradient[start:end].reshape(variable.shape))
            for variable, (start, end) in zip(self._parameters.members, spans, strict=True)
        ]
        state = [each for each in variables if each.is_state]
        self._mutable = [self._parameters, *state]
        self._checkpoint = [each.numpy() for each in self._mutable]

    def _require_memory(self) -> None:
        rows = min(self.batch_size, len(self.inputs))
        values = COPIES_OF_A_WEIGHT * self._gradient.size
        values += _COPIES_OF_AN_OUTPUT * rows * self.model.scratch_size()
        require_memory(
            values * self._gradient.itemsize,
            f"Training on batches of {rows:,}",
            "Use a smaller batch_size, or fewer units or filters.",
        )

    def _hold_out(self, share: float) -> None:
        if self.validation is not None:
            raise TabtrainError("Got both validation_split and validation_data. Pass only one.")
        count = len(self.examples[0])
        kept = int(count * (1 - share))
        if not 0 < kept < count:
            raise TabtrainError(
                f"validation_split={share} leaves {kept} of {count} rows to train on and "
                f"{count - kept} to validate. Pass more rows or another share."
            )
        # A stream of its own, so that every fit of one model holds out the same rows.
        stream = Random(self.model.seed, "validation")
        order = stream.permutation(count) if self._shuffle else np.arange(count)
        self.validation = tuple(each[order[kept:]] for each in self.examples)
        self.examples = tuple(each[order[:kept]] for each in self.examples)

    def current_parameters(self) -> Parameters:
        """The weights that it trains, since layers may have been frozen or unfrozen on the way."""
        if self.model.parameters is not self._parameters:
            self._gather_variables()
        return self._parameters

    def keep_checkpoint(self) -> None:
        """The weights are known to be finite, and `diverged` goes back to them."""
        for kept, variable in zip(self._checkpoint, self._mutable):  # noqa: B905
            kept[...] = variable.data

    def step(self, batch: int, order: Array | None) -> float:
        """One update on the CPU, for a batch of this epoch's order of rows. It gives the loss."""
        examples: Sequence[Any] = self.examples
        start = batch * self.batch_size
        if order is not None:
            rows = order[start : start + self.batch_size]
            examples = [take_rows(each, rows) for each in examples]
        elif self.batches_per_epoch > 1:
            examples = [each[start : start + self.batch_size] for each in examples]
        loss, gradient_of = self._context.run(differentiate, self._batch_loss, *examples)
        value = float(loss.data)
        if not math.isfinite(value):
            raise self.diverged()
        if not batch:
            self.keep_checkpoint()
        self.tally.count(value, len(examples[0]))
        self._update(gradient_of)
        return value

    def _batch_loss(self, inputs: Any, targets: Any, weights: Any = None) -> Tensor:
        batch = Tensor(inputs) if inputs.__class__ is np.ndarray else tensors_of(inputs)
        self._added.clear()
        outputs = self.model.apply(batch, self._random)
        return self.tally.loss(outputs, targets, weights, self._added)

    def _update(self, gradient_of: dict[Tensor, Array]) -> None:
        buffer, copied = self._parameters.data, 0
        for variable, part in self._gradient_parts:
            if variable in gradient_of and variable.data.base is buffer:
                part[...] = gradient_of[variable]
                copied += 1
        if not copied == len(self._gradient_parts) == len(gradient_of):
            # A layer was frozen or unfrozen on the way, or lent to another model.
            self._gather_variables()
            gradients = gradients_of(self._parameters.members, gradient_of, self.model)
            np.concatenate(gradients, axis=None, out=self._gradient)
        self.model.optimizer.update(self._parameters, self._gradient)

    def _run(self) -> Iterator[None]:
        try:
            yield from self._epochs()
        finally:
            if self._offload:
                self._offload.placement.close()

    def _epochs(self) -> Iterator[None]:
        model, callbacks, tally = self.model, self.callbacks, self.tally
        model.stop_training = False
        for callback in callbacks:
            callback.training, callback.model, callback.params = self, model, self.history.params
            callback.on_train_begin({})
        before_batch = self._before_batch = listening(callbacks, "on_train_batch_begin")
        after_batch = self._after_batch = listening(callbacks, "on_train_batch_end")
        # Callbacks run outside it. To enter it is quicker than to set its values for each batch.
        context = self._context = copy_context()
        context.run(added_losses.set, self._added)
        context.run(training_random.set, self._random)
        step = self._offload.step if self._offload else self.step
        shuffles = self._shuffle and self.batches_per_epoch > 1
        logs: Logs = {}
        while self.epoch < self.epochs and not (self._stopping or model.stop_training):
            if self.batches:
                yield
            for callback in callbacks:
                callback.on_epoch_begin(self.epoch, {})
            tally.reset()
            order = self._random.permutation(len(self.inputs)) if shuffles else None
            for batch in range(self.batches_per_epoch):
                if batch:
                    yield
                for hook in before_batch:
                    hook(batch, {})
                self.batch_loss = value = step(batch, order)
                self.batches += 1
                if after_batch:
                    logs = tally.logs() | {"loss": value}
                    for hook in after_batch:
                        hook(batch, logs)
                if model.stop_training:
                    break
            for variable in self._mutable:
                flat = variable.data.ravel()
                if not math.isfinite(flat.dot(flat)):
                    raise self.diverged()
            logs = self._end_epoch()
        self.done = True
        for callback in callbacks:
            callback.on_train_end(logs)

    def _end_epoch(self) -> Logs:
        logs = self.tally.logs()
        if self.validation is not None:
            scores = self.model.scores(
                *self.validation,
                batch_size=self._validation_batch_size,
                callbacks=self.callbacks,
                on_gpu=self._offload.validation_batches if self._offload else None,
            )
            for name, value in scores.items():
                logs[f"val_{name}"] = value
        self.history.append(logs)  # now, so that callbacks find this epoch there
        self.history.epoch.append(self.epoch)
        self.epoch += 1
        if self.callbacks:
            given = dict(logs)
            for callback in self.callbacks:
                callback.on_epoch_end(self.epoch - 1, logs)
            for name, value in logs.items():
                if name in given:
                    self.history[name][-1] = value
                else:
                    self.history.append({name: value})
        return logs

    def diverged(self) -> DivergedError:
        self.done = True
        self._parameters.gather()
        for variable, kept in zip(self._mutable, self._checkpoint, strict=True):
            variable.assign(kept)
        self.model.optimizer.reset()
        return DivergedError(
            f"Training diverged in epoch {self.epoch + 1}: the numbers grew past what a float can "
            "hold. The last finite weights were kept. Lower the learning rate, or scale the data."
        )
