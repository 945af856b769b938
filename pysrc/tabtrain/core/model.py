"""Sequential: a chain of layers with Keras's compile, fit, evaluate and predict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Never, Unpack

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core import losses, optimizers
from tabtrain.core.arrays import Array, choose, require_count, require_finite, to_floats
from tabtrain.core.callbacks import Callback, Logs, PrintProgress, watchers
from tabtrain.core.examples import Names, column_names, in_order, sample_weights
from tabtrain.core.functions import ActivationFunction, Probabilities, sigmoid, softmax
from tabtrain.core.history import History
from tabtrain.core.keras_differences import refuse_options
from tabtrain.core.layers.base import (
    BuildContext,
    Layer,
    LayerOptions,
    Shape,
    build_context,
)
from tabtrain.core.layers.chain import Chain
from tabtrain.core.layers.elementwise import Dropout
from tabtrain.core.losses import (
    METRICS,
    CrossEntropyLoss,
    Loss,
    are_probabilities,
    measure,
)
from tabtrain.core.optimizers import Optimizer
from tabtrain.core.parameters import Parameters
from tabtrain.core.randomness import Random
from tabtrain.core.shapes import declared_shape, matches_spec, shape_text
from tabtrain.core.tensor import Tensor, float_type
from tabtrain.core.training import Training
from tabtrain.errors import TabtrainError
from tabtrain.modelfile.savable import Savable

# Large inputs go through in blocks of about this many values a layer, which stay in the cache.
_BLOCK_VALUES = 1 << 18
_LEAST_BLOCK_ROWS = 256  # of a wide layer, whose weights would otherwise be read too often


class Sequential(Chain, Savable):
    """Layers applied in order. An Input, or else the first data that it sees, sets their shapes.

    >>> import tabtrain as tt
    >>> model = tt.Sequential([tt.Dense(1, kernel_initializer="zeros")])
    >>> model.compile(optimizer="sgd", loss="mse")
    >>> history = model.fit([1, 2, 3, 4, 5, 6], [5, 7, 9, 11, 13, 15], epochs=500, verbose=False)
    >>> print(f"{model.predict([10]).item():.3f}")
    23.516
    """

    FILE_KIND = "network"
    optimizer: Optimizer
    loss: Loss
    history: History  # of the latest fit
    stop_training = False  # a callback may set it
    metrics: tuple[str, ...] = ()
    # If it was trained on DataFrames, by which later ones are put in order.
    input_names: Names = ()
    target_names: Names = ()

    def __init__(
        self,
        layers: Iterable[Layer] = (),
        seed: int | None = None,
        dtype: DTypeLike = "float32",
        **options: Unpack[LayerOptions],
    ) -> None:
        self._random = Random(seed, "training")
        self.seed, self._has_own_seed = self._random.seed, seed is not None
        self.dtype = float_type(dtype)
        self._own_context = BuildContext(Random(self.seed, "weights"), self.dtype)
        self._parameters = Parameters([])
        super().__init__(layers, **options)

    @property
    def random(self) -> Random:
        """The stream for shuffling and dropout."""
        return self._random

    def _context_for(self, inputs: Any) -> BuildContext:
        outer = build_context.get()
        if outer and not self._has_own_seed and not self.built:
            self.dtype = self._own_context.dtype = outer.dtype
            return outer
        return self._own_context

    def _extend(self, layers) -> None:
        super()._extend(layers)
        if not self.built and self.input_spec and None not in self.input_spec[1:]:
            self.build(self.input_spec)

    def build(self, input_shape: int | Shape) -> None:
        """Create the weights now, for a width or for a shape such as (None, 28, 28, 1)."""
        if isinstance(input_shape, int | np.integer):
            input_shape = None, require_count(input_shape, "the input width")
        if len(input_shape) < 2 or None in input_shape[1:]:
            raise TabtrainError(
                "Expected a width, or None for the rows and then every size, as in "
                f"(None, 28, 28, 1), but got {input_shape}."
            )
        super().build(declared_shape(input_shape[1:]))
        self.input_spec = self.input_spec or self.shapes[0]

    @property
    def widths(self) -> list[int]:
        """The last size of the inputs and of each layer's outputs, once built."""
        return [shape[-1] for shape in self.shapes]

    @property
    def parameters(self) -> Parameters:
        """Every trainable weight in one flat buffer."""
        variables = self.trainable_variables
        if not self._parameters.holds(variables):
            # After freezing or unfreezing, the optimizer's running averages start again.
            if hasattr(self, "optimizer"):
                self.optimizer.state.pop(self._parameters, None)
            self._parameters = Parameters(variables)
        self._parameters.gather()
        return self._parameters

    def _attributes_of(self, kind: type[Any]) -> Iterable[Any]:
        return [each for each in super()._attributes_of(kind) if each is not self._parameters]

    def compile(
        self,
        optimizer: str | Optimizer = "adam",
        loss: str | Loss | Callable[[Tensor, Tensor], Tensor] = "mse",
        metrics: Sequence[str] | None = (),
        **unknown: Never,
    ) -> None:
        """Choose how to train. A loss of your own is a function of (targets, outputs)."""
        refuse_options("compile", unknown)
        if not isinstance(optimizer, Optimizer):
            optimizer = optimizers.get(optimizer)
        loss = losses.get(loss)
        names = [metrics] if isinstance(metrics, str) else list(metrics or ())
        for name in names:
            if (choose(METRICS, name, "metric") is None) != isinstance(loss, CrossEntropyLoss):
                raise TabtrainError(
                    f"The metric {name!r} does not suit the loss {loss.name!r}. Use accuracy "
                    "with cross_entropy, and mae or mse with the others."
                )
        self.optimizer, self.loss = optimizer, loss
        self.metrics = tuple(dict.fromkeys(name.lower() for name in names))

    def _as_rows(self, inputs: Array) -> Array:
        """Inputs with the axes that this model needs, for which it is then built."""
        spec = self.input_spec
        if inputs.ndim < 2:
            is_one_row = spec and len(spec) == 2 and 1 < inputs.size == spec[1]
            inputs = inputs.reshape((1, -1) if is_one_row else (-1, 1))
        if spec and not matches_spec(inputs.shape, spec):
            if not matches_spec((*inputs.shape, 1), spec):
                raise TabtrainError(
                    f"Expected inputs of shape {shape_text(spec)}, but got {inputs.shape}. Give "
                    "one row per example, even if there is only one, in the same shape every time."
                )
            inputs = inputs[..., None]  # grey pictures, without their one channel
        if not self.built:
            self.build(inputs.shape)
        self.prepare_for(Tensor(inputs))
        return inputs

    def _read(self, inputs: object) -> Array:
        inputs = in_order(inputs, self.input_names, "inputs")
        return self._as_rows(to_floats(inputs, self.dtype, "the inputs"))

    def _checked_inputs(self, inputs: object) -> Tensor:
        if build_context.get() or hasattr(
            inputs, "node"
        ):  # inside another model, shapes must fit as they are
            return super()._checked_inputs(inputs)
        if isinstance(inputs, Tensor):
            shape = self._as_rows(inputs.data).shape
            return inputs if shape == inputs.shape else inputs.reshape(shape)
        batch = Tensor(self._read(inputs))
        self.remember_names(column_names(inputs))
        return batch

    def remember_names(self, names: Names) -> None:
        """The first names that it sees stay, and a model at its start learns them too."""
        self.input_names = self.input_names or names
        if self.layers and isinstance(self.layers[0], Sequential):
            self.layers[0].remember_names(self.input_names)

    def checked(self, inputs: object, targets: object) -> tuple[Array, Array]:
        """Inputs and targets as the arrays that the loss expects."""
        if not hasattr(self, "loss"):
            raise TabtrainError('Call model.compile(optimizer="adam", loss="mse") first.')
        if targets is None:
            raise TabtrainError("Expected inputs and targets as two arrays, as in fit(x, y).")
        rows = self._read(inputs)
        if not len(rows):
            raise TabtrainError(f"Expected at least one row, but got inputs of shape {rows.shape}.")
        require_finite(rows, "inputs")
        with np.errstate(all="ignore"):
            sample = self.apply(Tensor(rows[:1]), None)
        if isinstance(self.loss, CrossEntropyLoss) and self.loss.from_logits is not False:
            self._require_logits(sample)
        ordered = in_order(targets, self.target_names, "targets")
        values = self.loss.check(ordered, (len(rows), *sample.shape[1:]), sample)
        self.remember_names(column_names(inputs))
        if len(column_names(targets)) > 1:
            self.target_names = self.target_names or column_names(targets)
        return rows, values

    def _require_logits(self, sample: Tensor) -> None:
        """Cross-entropy needs logits, or probabilities that still know theirs."""
        is_known = isinstance(sample, Probabilities)
        has_lost_logits = (
            not is_known and are_probabilities(sample.data) and bool(sample.data.all())
        )
        for place, layer in enumerate(reversed(_innermost(self))):
            activation = getattr(layer, "activation", None)
            is_known = is_known and not isinstance(layer, Dropout)
            if activation in (softmax, sigmoid) and not is_known:
                has_lost_logits = True
            elif isinstance(activation, ActivationFunction) and not is_known and place == 0:
                raise TabtrainError(
                    f"{self.loss.name} expects the last activation to be 'softmax', 'sigmoid' or "
                    f"None, but it is {activation.name!r}. Change the last layer."
                )
            if activation or layer.variables:
                break
        if has_lost_logits:
            raise TabtrainError(
                f"{self.loss.name} would take this model's probabilities for logits. Make softmax "
                "or sigmoid its last step, or give the loss from_logits=False."
            )

    def _outputs(self, rows: Array) -> Tensor:
        widest = max(self.traced.row_sizes, default=1)
        least = min(_LEAST_BLOCK_ROWS, 4 * _BLOCK_VALUES // widest)
        block = max(_BLOCK_VALUES // widest, least, 1)
        if len(rows) <= block:
            return self.apply(Tensor(rows), None)
        parts = [self._outputs(rows[at : at + block]) for at in range(0, len(rows), block)]
        logits = [part.logits.data for part in parts if isinstance(part, Probabilities)]
        if isinstance(parts[0], Probabilities):
            return Probabilities(Tensor(np.concatenate(logits)), parts[0].activation)
        return Tensor(np.concatenate([part.data for part in parts]))

    def predict(self, x: object, batch_size: int | None = None, verbose: int | str = 0) -> Array:
        """The outputs as an array with one row for each row of x. It chooses its own batches."""
        rows = self._read(x)
        if not len(rows):
            return np.empty((0, *self.shapes[-1][1:]), self.dtype)
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(self._outputs(rows).data)

    def scores(self, inputs: Array, targets: Array, weights: Array | None = None) -> Logs:
        """The loss and each metric, on arrays from `checked`. Only the loss is weighted."""
        outputs = self._outputs(inputs)
        scores = {"loss": float(self.loss.compute(targets, outputs, weights).data)}
        for name in self.metrics:
            scores[name] = measure(name, self.loss, targets, outputs)
        return scores

    def evaluate(
        self,
        x: object,
        y: object = None,
        batch_size: int | None = None,
        verbose: int | str = 0,
        sample_weight: object = None,
        return_dict: bool = False,
    ) -> Any:
        """The loss, or [loss, *metrics] if the model was compiled with metrics."""
        inputs, targets = self.checked(x, y)
        weights = sample_weights(sample_weight, len(inputs), self.dtype)
        with np.errstate(over="ignore"):
            scores = self.scores(inputs, targets, weights)
        if verbose:
            print(*(f"{name} {value:.4g}" for name, value in scores.items()), sep="  ")
        if return_dict:
            return scores
        return list(scores.values()) if self.metrics else scores["loss"]

    def fit(
        self,
        x: object,
        y: object = None,
        *,
        epochs: int = 1,
        batch_size: int | None = 32,
        validation_split: float = 0.0,
        validation_data: Sequence[object] | None = None,
        shuffle: bool = True,
        class_weight: Mapping[int, float] | None = None,
        sample_weight: object = None,
        callbacks: Sequence[Callback] | None = (),
        verbose: int | str = True,
        **unknown: Never,
    ) -> History:
        """Train, going on from the present weights.

        validation_split holds out rows drawn by the seed, or the last rows if shuffle is off.
        """
        refuse_options("fit", unknown)
        extra = [make() for make in watchers] + ([PrintProgress()] if verbose else [])
        training = Training(
            self,
            x,
            y,
            epochs=epochs,
            batch_size=32 if batch_size is None else batch_size,
            validation_split=validation_split,
            validation_data=validation_data,
            shuffle=shuffle,
            class_weight=class_weight,
            sample_weight=sample_weight,
            callbacks=[*(callbacks or ()), *extra],
        )
        self.history = training.history
        training.advance()
        return training.history

    def set_weights(self, weights: Sequence[object]) -> None:
        first = to_floats(weights[0], self.dtype, "the weights") if len(weights) else None
        if not self.built and first is not None and first.ndim == 2:
            self.build(len(first))  # a Dense layer's kernel tells the width
        super().set_weights(weights)

    def summary_rows(self) -> list[tuple[str, str, int]]:
        """Each layer's description, the shape of a row of its outputs, and its parameter count."""
        self._require_built()
        return [
            (
                layer.label if isinstance(layer, Chain) else repr(layer),
                " x ".join(map(str, shape[1:])),
                layer.count_params(),
            )
            for layer, shape in zip(self.layers, self.shapes[1:], strict=True)
        ]

    def summary(self) -> None:
        """Print the layers with their parameter counts."""
        if not self.built:
            print(*self.layers, "Parameter counts follow from the first data it sees.", sep="\n")
            return
        rows = [("Layer", "Outputs", "Parameters"), *self.summary_rows()]
        rows.append(("Total", "", self.count_params()))
        if fixed := sum(each.data.size for each in self.non_trainable_variables):
            rows.append(("Not trainable", "", fixed))
        left, middle = (max(len(str(row[column])) for row in rows) + 2 for column in (0, 1))
        for layer, shape, count in rows:
            print(f"{layer:<{left}}{shape:>{middle}}{count:>12}")

    def __repr__(self) -> str:
        return f"Sequential({self.layers!r}, seed={self.seed})"


def _innermost(layer: Layer) -> list[Layer]:
    """The layers in the order that they run, with nested models opened up."""
    if not isinstance(layer, Sequential):
        return [layer]
    return [inner for each in layer.layers for inner in _innermost(each)]
