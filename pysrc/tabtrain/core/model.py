"""Sequential: a stack of layers with Keras's compile, fit, evaluate and predict."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core.arrays import Array, choose, require_count, require_finite, to_floats
from tabtrain.core.callbacks import Callback, Logs, PrintProgress, watchers
from tabtrain.core.history import History
from tabtrain.core.layers import Layer
from tabtrain.core.losses import LOSSES, METRICS, Loss, cross_entropy
from tabtrain.core.optimizers import OPTIMIZERS, Optimizer
from tabtrain.core.randomness import Random
from tabtrain.core.tensor import Tensor, Variable, as_tensor, float_type
from tabtrain.core.training import Training
from tabtrain.errors import TabtrainError

# Large inputs go through in blocks of about this many values a layer, which stay in the cache.
_BLOCK_VALUES = 1 << 18


class Sequential:
    """Layers applied in order. The first data that it sees sets the input width.

    >>> import tabtrain as tt
    >>> model = tt.Sequential([tt.Dense(1, kernel_initializer="zeros")])
    >>> model.compile(optimizer="sgd", loss="mse")
    >>> history = model.fit([1, 2, 3, 4, 5, 6], [5, 7, 9, 11, 13, 15], epochs=500, verbose=False)
    >>> print(f"{model.predict([10]).item():.3f}")
    23.516
    """

    optimizer: Optimizer
    loss: Loss
    parameters: Variable  # every weight in one flat buffer, of which the layers hold views

    def __init__(
        self, layers: Iterable[Layer] = (), seed: int | None = None, dtype: DTypeLike = "float32"
    ) -> None:
        self.layers: list[Layer] = []
        self.random = Random(seed, "training")
        self.seed = self.random.seed
        self.dtype = float_type(dtype)
        self.widths: list[int] = []  # of the input and each layer's output, once built
        self.variables: list[Variable] = []
        self.metrics: dict[str, Callable[[Array, Array], float]] = {}
        self.activates_for_loss = True
        for layer in layers:
            self.add(layer)

    def add(self, layer: Layer) -> None:
        if not isinstance(layer, Layer):
            raise TabtrainError(f"Expected a layer such as tabtrain.Dense(8), but got {layer!r}.")
        if self.widths or layer.variables or layer in self.layers:
            raise TabtrainError(
                f"Cannot add {layer!r}: it or the model is already in use. Make new ones, and "
                "copy weights with get_weights and set_weights."
            )
        self.layers.append(layer)

    def build(self, input_width: int) -> None:
        """Create the weights now, and not when the first data arrives."""
        random = Random(self.seed, "weights")
        widths = [require_count(input_width, "the input width")]
        for layer in self.layers:
            widths.append(layer.build(widths[-1], random, self.dtype))
        variables = [variable for layer in self.layers for variable in layer.variables]
        if not variables:
            raise TabtrainError("The model has no weights. Give it at least one Dense layer.")
        self.widths, self.variables = widths, variables
        self.parameters = Variable(np.concatenate([each.data.ravel() for each in variables]))
        self._share_parameters()

    def _share_parameters(self) -> None:
        start = 0
        for variable in self.variables:
            end = start + variable.data.size
            variable.data = self.parameters.data[start:end].reshape(variable.shape)
            start = end

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._share_parameters()  # copy.deepcopy turns views into separate arrays

    def compile(
        self,
        optimizer: str | Optimizer = "adam",
        loss: str | Loss | Callable[[Tensor, Tensor], Tensor] = "mse",
        metrics: Sequence[str] = (),
    ) -> None:
        """Choose how to train. A loss of your own is a function of (targets, outputs)."""
        if not isinstance(optimizer, Optimizer):
            optimizer = choose(OPTIMIZERS, optimizer, "optimizer")()
        if isinstance(loss, Loss):
            self.loss = loss
        elif callable(loss):
            self.loss = Loss("custom", lambda targets, outputs: loss(Tensor(targets), outputs))
        else:
            self.loss = choose(LOSSES, loss, "loss")
        self.optimizer = optimizer
        self.metrics = {name: choose(METRICS, name, "metric") for name in metrics}
        self.activates_for_loss = self.loss is not cross_entropy
        for name in metrics:
            if (name == "accuracy") == self.activates_for_loss:
                raise TabtrainError(
                    f"The metric {name!r} does not suit the loss {self.loss.name!r}. Use accuracy "
                    "with cross_entropy, and mae or mse with the others."
                )

    def _as_rows(self, inputs: object) -> Array:
        rows = to_floats(inputs, self.dtype, "the inputs")
        if rows.ndim < 2:
            is_one_row = self.widths and 1 < self.widths[0] == rows.size
            rows = rows.reshape((1, -1) if is_one_row else (-1, 1))
        if not self.widths and rows.ndim == 2:
            self.build(rows.shape[1])
        if rows.ndim != 2 or rows.shape[1] != self.widths[0]:
            width = self.widths[0] if self.widths else "columns"
            raise TabtrainError(
                f"Expected inputs of shape (rows, {width}), but got {rows.shape}. "
                "Give one row per example, with the same columns every time."
            )
        return rows

    def checked(self, inputs: object, targets: object) -> tuple[Array, Array]:
        """Inputs and targets as the arrays that the loss expects."""
        if not hasattr(self, "loss"):
            raise TabtrainError('Call model.compile(optimizer="adam", loss="mse") first.')
        rows = self._as_rows(inputs)
        if not len(rows):
            raise TabtrainError(f"Expected at least one row, but got inputs of shape {rows.shape}.")
        require_finite(rows, "inputs")
        last, expected = self.layers[-1].activation, "softmax" if self.widths[-1] > 1 else "sigmoid"
        if not self.activates_for_loss and last and last.name != expected:
            raise TabtrainError(
                f"cross_entropy on {self.widths[-1]} output(s) expects the last activation to be "
                f"{expected!r} or None, but it is {last.name!r}. Change the last layer."
            )
        return rows, self.loss.check(targets, (len(rows), self.widths[-1]), self.dtype)

    def forward(self, batch: Tensor, random: Random | None = None, activate: bool = True) -> Tensor:
        """Apply the layers to checked inputs, leaving out the last activation on request."""
        last = self.layers[-1]
        for layer in self.layers:
            batch = layer.apply(batch, random, activate or layer is not last)
        return batch

    def __call__(self, inputs: object, training: bool = False) -> Tensor:
        """The outputs as a tensor, for use inside optimizer.minimize."""
        batch = as_tensor(inputs, self.dtype)
        batch = batch.reshape(self._as_rows(batch.data).shape)
        return self.forward(batch, self.random if training else None)

    def _outputs(self, rows: Array, activate: bool) -> Array:
        block = max(_BLOCK_VALUES // max(self.widths[1:]), 256)
        if len(rows) <= block:
            return self.forward(Tensor(rows), None, activate).data
        starts = range(0, len(rows), block)
        return np.concatenate([self._outputs(rows[at : at + block], activate) for at in starts])

    def predict(self, inputs: object) -> Array:
        """The outputs as an array of shape (rows, units)."""
        with np.errstate(over="ignore"):
            return self._outputs(self._as_rows(inputs), activate=True)

    def scores(self, inputs: Array, targets: Array) -> Logs:
        """The loss and each metric, on arrays from `checked`."""
        outputs = self._outputs(inputs, self.activates_for_loss)
        scores = {"loss": float(self.loss.compute(targets, Tensor(outputs)).data)}
        for name, metric in self.metrics.items():
            scores[name] = metric(targets, outputs)
        return scores

    def evaluate(self, inputs: object, targets: object) -> float | list[float]:
        """The loss, or [loss, *metrics] if the model was compiled with metrics."""
        with np.errstate(over="ignore"):
            scores = self.scores(*self.checked(inputs, targets))
        return list(scores.values()) if self.metrics else scores["loss"]

    def fit(
        self,
        inputs: object,
        targets: object,
        *,
        epochs: int = 1,
        batch_size: int = 32,
        validation_split: float = 0.0,
        validation_data: tuple[object, object] | None = None,
        shuffle: bool = True,
        callbacks: Sequence[Callback] = (),
        verbose: bool = True,
    ) -> History:
        """Train, going on from the present weights.

        validation_split holds out rows drawn by the seed, or the last rows if shuffle is off.
        """
        extra = [make() for make in watchers] + ([PrintProgress()] if verbose else [])
        training = Training(
            self,
            inputs,
            targets,
            epochs=epochs,
            batch_size=batch_size,
            validation_split=validation_split,
            validation_data=validation_data,
            shuffle=shuffle,
            callbacks=[*callbacks, *extra],
        )
        training.advance()
        return training.history

    def _require_built(self) -> None:
        if not self.widths:
            raise TabtrainError(
                "The model has no weights yet. Call model.build(input_width), or fit it."
            )

    def get_weights(self) -> list[Array]:
        """Copies of the weights: each Dense layer's kernel, then its bias."""
        self._require_built()
        return [variable.numpy() for variable in self.variables]

    def set_weights(self, weights: Sequence[object]) -> None:
        arrays = [to_floats(each, self.dtype, "the weights") for each in weights]
        if not self.widths and arrays and arrays[0].ndim == 2:
            self.build(len(arrays[0]))
        expected, actual = ([each.shape for each in group] for group in (self.variables, arrays))
        if expected != actual:
            raise TabtrainError(
                f"Expected weights of shapes {expected}, but got {actual}. "
                "Pass them in the order of get_weights."
            )
        self.parameters.assign(np.concatenate(arrays, axis=None))

    def count_params(self) -> int:
        self._require_built()
        return self.parameters.data.size

    def summary_rows(self) -> list[tuple[str, int, int]]:
        """Each layer's description, output width and parameter count."""
        self._require_built()
        return [
            (repr(layer), width, sum(variable.data.size for variable in layer.variables))
            for layer, width in zip(self.layers, self.widths[1:], strict=True)
        ]

    def summary(self) -> None:
        """Print the layers with their parameter counts."""
        if not self.widths:
            print(*self.layers, "Parameter counts follow from the first data it sees.", sep="\n")
            return
        rows = [("Layer", "Outputs", "Parameters"), *self.summary_rows()]
        for layer, width, count in (*rows, ("Total", "", self.count_params())):
            print(f"{layer:<36}{width:>8}{count:>12}")

    def __repr__(self) -> str:
        return f"Sequential({self.layers!r}, seed={self.seed})"
