"""Model: a graph of layers, or a `call` of one's own, with compile, fit, evaluate and predict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Never, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from tabtrain.core import optimizers
from tabtrain.core.arrays import Array, require_count, require_finite, to_floats
from tabtrain.core.callbacks import Callback, Logs, PrintProgress, watchers
from tabtrain.core.configurable import Configurable
from tabtrain.core.devices import may_use_gpu
from tabtrain.core.examples import (
    Names,
    Several,
    arrays_of,
    column_names,
    in_order,
    is_text,
    lone,
    one_for_each,
    rows_shape,
    tensors_of,
    to_text,
)
from tabtrain.core.functions import Probabilities
from tabtrain.core.graph import Graph
from tabtrain.core.history import History, shown
from tabtrain.core.keras_differences import refuse_options, require_defaults
from tabtrain.core.layers.base import BuildContext, Layer, added_losses, build_context
from tabtrain.core.layers.composite import Composite, starting_point
from tabtrain.core.losses import MEAN, CrossEntropyLoss
from tabtrain.core.masks import mask_of
from tabtrain.core.nests import flatten, map_nest, pack_like
from tabtrain.core.objective import Objective
from tabtrain.core.optimizers import Optimizer
from tabtrain.core.parameters import Parameters
from tabtrain.core.randomness import Random
from tabtrain.core.shapes import Shape
from tabtrain.core.symbolic import (
    TEXT,
    SymbolicTensor,
    holds_symbolic,
    names_of,
    symbolic_for,
    symbolic_like,
    unique_name,
)
from tabtrain.core.tape import context_value
from tabtrain.core.tensor import Tensor, Variable, float_type
from tabtrain.core.training import Training
from tabtrain.errors import TabtrainError
from tabtrain.modelfile.savable import Savable

# Large inputs go through in blocks of about this many values a layer, which stay in the cache.
_BLOCK_VALUES = 1 << 18
_LEAST_BLOCK_ROWS = 256  # of a wide layer, whose weights would otherwise be read too often
_BATCH_SIZE = 32
_KERAS_ENDINGS = (".keras", ".h5", ".hdf5")
_NEVER_CALLED = ("train_step", "test_step", "predict_step", "compute_loss", "compute_metrics")
# Attributes that Keras leaves free for a subclass's layers.
_TAKEN_NAMES = {"apply", "checked", "graph", "label", "objective", "parameters", "random", "scores"}


def _lacking(name: str, instead: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object, **options: object) -> NoReturn:
        raise TabtrainError(f"Tabtrain lacks Keras's {name}. Use {instead}.")

    return refuse


def _trackers(layers: list[Layer]) -> list[Any]:
    """The metrics that layers hold, and update in `call`."""
    own = (each for each in layers if not each.__module__.startswith("tabtrain.core."))
    held = (each for layer in own for each in layer._attributes_of(Configurable))
    return list(dict.fromkeys(each for each in held if hasattr(each, "update_state")))


class Model(Composite, Savable):
    """Made as Model(inputs, outputs) from symbolic tensors, or as a subclass with a `call`.

    >>> from tabtrain import keras
    >>> left, right = keras.Input((2,)), keras.Input((2,))
    >>> model = keras.Model([left, right], keras.layers.Add()([left, right]) * 10)
    >>> model.predict([[[1, 2]], [[3, 4]]])
    array([[40., 60.]], dtype=float32)
    """

    FILE_KIND = "network"
    optimizer: Optimizer
    objective: Objective
    loss: Any  # a Loss, or one for each output
    history: History  # of the latest fit
    stop_training = False  # a callback may set it
    # If it was trained on DataFrames, by which later ones are put in order.
    input_names: Names = ()
    target_names: Names = ()
    _first_inputs: Any = None  # of a subclass, as symbolic tensors

    def __init__(
        self,
        inputs: Any = None,
        outputs: Any = None,
        name: str | None = None,
        *,
        seed: int | None = None,
        dtype: DTypeLike | None = None,
        **options: Any,
    ) -> None:
        super().__init__(name=name, **options)
        self._random = Random(seed, "training")
        self.seed, self._has_own_seed = self._random.seed, seed is not None
        self.dtype = float_type(dtype or "float32")
        self._parameters = Parameters([])
        if inputs is not None or outputs is not None:
            self._adopt(inputs, outputs, dtype)
        self._own_context = BuildContext(Random(self.seed, "weights"), self.dtype)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in vars(cls).keys() & _NEVER_CALLED:
            raise TabtrainError(
                f"{cls.__name__}.{name} would never run. Use add_loss in `call`, or write a loop "
                "with optimizer.minimize(function)."
            )

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            if name in _TAKEN_NAMES and isinstance(value, Layer):
                raise TabtrainError(
                    f"A model needs its attribute {name!r} itself. Keep {value.label} under "
                    "another name."
                )
            super().__setattr__(name, value)

    def _adopt(self, inputs: Any, outputs: Any, dtype: DTypeLike | None) -> None:
        for what, nest in (("inputs", inputs), ("outputs", outputs)):
            if {type(each) for each in flatten(nest)} != {SymbolicTensor}:
                raise TabtrainError(
                    f"Expected a model's {what} to be symbolic tensors, from an Input or from "
                    f"layers called on one, but got {nest!r:.200}."
                )
        starts = flatten(inputs)
        if len(set(starts)) < len(starts):
            raise TabtrainError("Expected each of a model's inputs only once.")
        ends = (
            e[0] if isinstance(e, list | tuple) and len(e) == 1 else e for e in (inputs, outputs)
        )
        self.graph = self.traced = Graph(*ends)
        taken: set[str] = set()
        for layer in sorted(self.graph.layers, key=lambda each: each.first_node.serial_number):
            layer.name = unique_name(layer.name, taken)
        types = {each.dtype for each in (*starts, *self.variables)} - {TEXT}
        types |= {self.dtype} if dtype or not types else set()
        if len(types) > 1:
            raise TabtrainError(
                "A model is all float32 or all float64, but this one has both. Give every Input "
                "the same dtype."
            )
        (self.dtype,) = types
        self._arguments.pop("inputs", None)
        self._arguments.pop("outputs", None)
        self._mark_built()

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        is_stock = cls.is_its_graph and cls.__init__.__module__.startswith("tabtrain.")
        if is_stock and not config.keys() & {"layers", "inputs"}:
            raise TabtrainError("A model's config does not hold its layers. Use copy.deepcopy.")
        return super().from_config(config)

    @property
    def random(self) -> Random:
        """The stream for shuffling and dropout."""
        return self._random

    def _context_for(self, inputs: Any) -> BuildContext:
        if not hasattr(self, "_own_context"):
            raise TabtrainError(f"{type(self).__name__}.__init__ must call super().__init__().")
        outer = build_context.get()
        if not outer and holds_symbolic(inputs) and not self.built:
            self.dtype = self._own_context.dtype = super()._context_for(inputs).dtype
        if outer and not self._has_own_seed and not (self.built and self.graph):
            self.dtype = self._own_context.dtype = outer.dtype
            return outer
        return self._own_context

    def build(self, input_shape: Any) -> None:
        """Create the weights now, for a shape such as (None, 28, 28, 1), or a list of them."""
        if self.graph is None and build_context.get() is None:
            self.built = True
            self.retraced(symbolic_for(input_shape, self.dtype))

    def _prepare(self, inputs: Any, keywords: dict[str, Any]) -> None:
        super()._prepare(inputs, keywords)
        if self.graph is None and self._first_inputs is None:
            self._first_inputs = map_nest(symbolic_like, inputs)
            layers = list(dict.fromkeys(self._attributes_of(Layer)))
            taken = {each.name for each in layers if each.first_node}  # another model's stay
            for layer in layers:
                layer.name = layer.name if layer.first_node else unique_name(layer.name, taken)

    def retraced(self, inputs: Any) -> Graph:
        if self.graph:
            return super().retraced(inputs)
        inputs = map_nest(starting_point, inputs)
        return Graph(inputs, self(inputs))

    def latest_graph(self) -> Graph:
        """For the shapes that it saw last. A subclass's has one node, the model itself."""
        self._require_built()
        if self.traced is None and self._first_inputs is None:
            raise TabtrainError(f"{self.label} has no weights yet. Give it data.")
        return self.traced or self.prepare_for(self._first_inputs)

    @property
    def parameters(self) -> Parameters:
        """Every trainable weight in one flat buffer."""
        return self.parameters_among(self.variables)

    def parameters_among(self, all_variables: list[Variable]) -> Parameters:
        """`parameters`, for a caller that has searched the layers for their variables already."""
        variables = [each for each in all_variables if each.trainable]
        if not self._parameters.holds(variables):
            # After freezing or unfreezing, the optimizer's running averages start again.
            if hasattr(self, "optimizer"):
                self.optimizer.state.pop(self._parameters, None)
            self._parameters = Parameters(variables)
        self._parameters.gather()
        return self._parameters

    def compile(
        self,
        optimizer: Any = "adam",
        loss: Any = "mse",
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool = False,
        steps_per_execution: int = 1,
        jit_compile: bool | str = "auto",
        **unknown: Never,
    ) -> None:
        """Choose how to train. For several outputs, give lists, or dicts by the outputs' names.

        A loss of your own is a function of (targets, outputs).
        """
        refuse_options("compile", unknown)
        require_defaults(
            "compile",
            steps_per_execution=(steps_per_execution, 1),
            jit_compile=(jit_compile, "auto", False),
        )
        objective = Objective(loss, loss_weights, metrics, weighted_metrics)
        if self.graph:
            self._bind(objective)
        self.optimizer, self.objective = optimizers.get(optimizer), objective
        self.loss = objective.loss

    def _bind(self, objective: Objective) -> None:
        are_keys = isinstance(self.latest_graph().outputs, dict)
        layers = self.with_inner_layers()
        regularized = [pair for layer in layers for pair in layer._regularized]
        objective.bind(self.output_names, are_keys, regularized, _trackers(layers))

    def decompile(self) -> None:
        """Forget what `compile` was given."""
        for name in ("optimizer", "objective", "loss"):
            vars(self).pop(name, None)

    @property
    def output_names(self) -> list[str]:
        if self.graph:
            return names_of(self.graph.outputs)
        outputs = self.latest_graph().outputs
        numbered = [f"output_{at}" for at, _ in enumerate(flatten(outputs), 1)]
        return names_of(outputs) if isinstance(outputs, dict) else numbered

    @property
    def metrics(self) -> list[Any]:
        heads = self.objective.heads if hasattr(self, "objective") else ()
        compiled = [metric for head in heads for metric, _ in head.metrics.values()]
        return compiled + _trackers(self.with_inner_layers())

    @property
    def metrics_names(self) -> list[str]:
        """Of the values that `evaluate` gives."""
        return self.objective.scoring.names if hasattr(self, "objective") else []

    def _expected_inputs(self, given: Any) -> list[tuple[Shape | None, np.dtype[Any]]]:
        """The spec and type of each input, or nothing for a subclass, which takes any."""
        return [(each.shape, each.dtype) for each in self.inputs] if self.graph else []

    def _converted(self, x: Any) -> Any:
        """Arrays or tensors in the structure, shapes and types that the model takes."""
        expected = self._expected_inputs(x)
        if not expected:
            is_list = isinstance(x, list | tuple) and any(getattr(e, "ndim", 0) for e in x[:1])
            if isinstance(x, Mapping):
                return {key: self._array(each) for key, each in x.items()}
            return [self._array(each) for each in x] if is_list else self._array(x)
        if len(expected) > 1:
            given = one_for_each(x, names_of(self.input), "inputs")
        elif self.graph and isinstance(x, Mapping | list | tuple):
            given = [lone(x, names_of(self.input)[0], "inputs", self.inputs[0].ndim)]
        else:
            given = [x]
        arrays = []
        for values, (spec, dtype) in zip(given, expected, strict=True):
            array = self._array(values, dtype)
            shape = rows_shape(array.shape, spec)
            arrays.append(array if shape == array.shape else array.reshape(shape))
        return pack_like(self.input, arrays) if self.graph else arrays[0]

    def _array(self, values: Any, dtype: np.dtype[Any] | None = None) -> Any:
        if isinstance(values, Tensor):
            return values
        values = in_order(values, self.input_names, "inputs")
        if is_text(values) if dtype is None else dtype == TEXT:
            return to_text(values)
        return to_floats(values, self.dtype, "the inputs")

    def _read(self, x: Any) -> Any:
        """Inputs as arrays, for which the model is then built."""
        if self.traced and x.__class__ is np.ndarray and self.traced.takes(x):
            return x
        arrays = self._converted(x)
        if not isinstance(arrays, np.ndarray):
            arrays = map_nest(lambda e: e.data if isinstance(e, Tensor) else e, arrays)
        rows = arrays if isinstance(arrays, np.ndarray) else Several(arrays)
        if len(counts := {each.shape[:1] for each in flatten(arrays)}) != 1 or () in counts:
            shapes = [each.shape for each in flatten(arrays)]
            raise TabtrainError(f"Expected inputs with as many rows each, but got shapes {shapes}.")
        self._build_for(tensors_of(rows))
        return rows

    def _build_for(self, inputs: Any) -> None:
        if not self.built and self._expected_inputs(inputs):
            self.build(inputs.shape)
        self.prepare_for(inputs)

    def _checked_inputs(self, inputs: Any) -> Any:
        if inputs.__class__ in (Tensor, np.ndarray) and self.traced and self.traced.takes(inputs):
            return inputs if isinstance(inputs, Tensor) else Tensor(inputs)
        if build_context.get() or holds_symbolic(inputs):  # shapes must then fit as they are
            inputs = super()._checked_inputs(inputs)
            if self.graph is None:
                return inputs
            if len(self.inputs) == 1 == len(flatten(inputs)):
                return pack_like(self.input, flatten(inputs))
            return pack_like(self.input, one_for_each(inputs, names_of(self.input), "inputs"))
        batch = map_nest(
            lambda e: e if isinstance(e, Tensor) else Tensor(e), self._converted(inputs)
        )
        if not self.built and self._expected_inputs(batch):
            self._build_for(batch)
        self.remember_names(column_names(inputs))
        return batch

    def remember_names(self, names: Names) -> None:
        """The first names that it sees stay."""
        self.input_names = self.input_names or names

    def checked(self, inputs: object, targets: object) -> tuple[Any, Any]:
        """Inputs and targets as the arrays that the loss expects."""
        if not hasattr(self, "objective"):
            raise TabtrainError('Call model.compile(optimizer="adam", loss="mse") first.')
        objective, rows = self.objective, self._read(inputs)
        for each in flatten(arrays_of(rows)):
            if not len(each):
                raise TabtrainError(
                    f"Expected at least one row, but got inputs of shape {each.shape}."
                )
            if each.dtype != TEXT:
                require_finite(each, "inputs")
        added: list[Tensor] = []
        with np.errstate(all="ignore"), context_value(added_losses, added):
            samples = flatten(self.apply(tensors_of(rows[:1]), None))
        self._bind(objective)
        objective.depends_on_batches = bool(added or objective.trackers)
        for head in objective.heads:
            loss, sample = head.loss, samples[head.place]
            if isinstance(loss, CrossEntropyLoss) and loss.from_logits is not False:
                from tabtrain.core.last_activation import require_logits  # few pages need it

                require_logits(loss, sample, flatten(self.latest_graph().outputs)[head.place])
            if loss and (mask_of(sample) is not None or loss.reduction != MEAN):
                objective.depends_on_batches = True
        ordered = in_order(targets, self.target_names, "targets")
        values = objective.checked_targets(ordered, len(rows), samples)
        self.remember_names(column_names(inputs))
        if len(column_names(targets)) > 1:
            self.target_names = self.target_names or column_names(targets)
        return rows, values

    def block_rows(self) -> int:
        """How many rows go through at once, outside training."""
        widest = max(self.row_sizes() or (1,)) or 1
        return max(_BLOCK_VALUES // widest, min(_LEAST_BLOCK_ROWS, 4 * _BLOCK_VALUES // widest), 1)

    def outputs_and_losses(self, rows: Array | Several) -> tuple[Any, list[Tensor]]:
        """The outputs, and what add_loss was given."""
        added: list[Tensor] = []
        token = added_losses.set(added)
        try:
            return self.apply(tensors_of(rows), None), added
        finally:
            added_losses.reset(token)

    def _outputs(self, rows: Array | Several, device: str = "cpu") -> Any:
        block = self.block_rows()
        if len(rows) <= block and device in ("auto", "cpu"):
            return self.outputs_and_losses(rows)[0]

        def part(start: int) -> Any:
            return self.outputs_and_losses(rows[start : start + block])[0]

        if may_use_gpu(device, block, self.count_params(), self.scratch_size()):
            from tabtrain.core.offload import predicted_blocks  # late, as no lesson needs it

            return _joined_blocks(predicted_blocks(self, rows, device, part))
        return _joined_blocks(list(map(part, range(0, len(rows), block))))

    def predict(
        self,
        x: object,
        batch_size: int | None = None,
        verbose: int | str = 0,
        steps: None = None,
        callbacks: None = None,
        *,
        device: str = "auto",
    ) -> Any:
        """The outputs as an array, or a list or dict of them. It chooses its own batches."""
        if steps or callbacks:
            refuse_options("predict", ["steps" if steps else "callbacks"])
        rows = self._read(x)
        if not len(rows):
            outputs = self.latest_graph().outputs
            return map_nest(lambda each: np.empty((0, *each.shape[1:]), self.dtype), outputs)
        with np.errstate(over="ignore"):
            outputs = self._outputs(rows, device)
            return map_nest(lambda each: np.ascontiguousarray(each.data), outputs)

    def scores(
        self,
        inputs: Any,
        targets: Any,
        weights: Any = None,
        *,
        batch_size: int = _BATCH_SIZE,
        callbacks: Sequence[Callback] = (),
        on_gpu: Callable[[Any, int | None], Iterable[Any] | None] | None = None,
    ) -> Logs:
        """The losses and metrics, on arrays from `checked`. It is in batches only if that tells."""
        for callback in callbacks:
            callback.on_test_begin({})
        tally = self.objective.scoring
        tally.reset()
        in_batches = self.objective.depends_on_batches
        batches = on_gpu(inputs, batch_size if in_batches else None) if on_gpu else None
        if in_batches:
            slices = [slice(at, at + batch_size) for at in range(0, len(inputs), batch_size)]
            batches = batches or (self.outputs_and_losses(inputs[rows]) for rows in slices)
            for rows, (outputs, added) in zip(slices, batches, strict=True):
                weighing = None if weights is None else weights[rows]
                loss = tally.loss(outputs, targets[rows], weighing, added)
                tally.count(float(loss.data), len(inputs[rows]))
        else:
            outputs = _joined_blocks([e for e, _ in batches]) if batches else self._outputs(inputs)
            tally.count(float(tally.loss(outputs, targets, weights, []).data), 1)
        logs = tally.logs()
        for callback in callbacks:
            callback.on_test_end(logs)
        return logs

    def evaluate(
        self,
        x: object,
        y: object = None,
        batch_size: int | None = None,
        verbose: int | str = 0,
        sample_weight: object = None,
        steps: None = None,
        callbacks: Sequence[Callback] | None = None,
        return_dict: bool = False,
    ) -> Any:
        """The loss, or a list in the order of `metrics_names` if there is more to report."""
        if steps is not None:
            raise TabtrainError(
                "evaluate has no option steps=, and takes all the rows. Pass return_dict= by "
                "keyword."
            )
        inputs, targets = self.checked(x, y)
        weights = self.objective.checked_weights(sample_weight, len(inputs))
        size = _BATCH_SIZE if batch_size is None else require_count(batch_size, "batch_size")
        for callback in callbacks or ():
            callback.model = self
        with np.errstate(over="ignore"):
            scores = self.scores(
                inputs, targets, weights, batch_size=size, callbacks=callbacks or ()
            )
        if verbose:
            print(*(f"{name} {shown(value)}" for name, value in scores.items()), sep="  ")
        if return_dict:
            return scores
        return list(scores.values()) if len(scores) > 1 else scores["loss"]

    def fit(
        self,
        x: object,
        y: object = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int | str = True,
        callbacks: Iterable[Callback] | Callback | None = (),
        validation_split: float = 0.0,
        validation_data: Sequence[object] | None = None,
        shuffle: bool = True,
        class_weight: Mapping[int, float] | None = None,
        sample_weight: object = None,
        initial_epoch: int = 0,
        steps_per_epoch: None = None,
        validation_steps: None = None,
        validation_batch_size: int | None = None,
        validation_freq: int = 1,
        *,
        device: str = "auto",
        **unknown: Never,
    ) -> History:
        """Train, going on from the present weights, until `epochs` counted from initial_epoch.

        validation_split holds out rows drawn by the seed, or the last rows if shuffle is off.
        The default device moves a long run to the GPU, if there is one.
        """
        steps = {"steps_per_epoch": steps_per_epoch, "validation_steps": validation_steps}
        refuse_options("fit", [*unknown, *(key for key in steps if steps[key] is not None)])
        require_defaults("fit", validation_freq=(validation_freq, 1))
        own = [callbacks] if isinstance(callbacks, Callback) else callbacks or ()
        extra = [make() for make in watchers] + ([PrintProgress()] if verbose else [])
        training = Training(
            self,
            x,
            y,
            epochs=epochs,
            batch_size=_BATCH_SIZE if batch_size is None else batch_size,
            validation_split=validation_split,
            validation_data=validation_data,
            shuffle=shuffle,
            class_weight=class_weight,
            sample_weight=sample_weight,
            callbacks=[*own, *extra],
            initial_epoch=initial_epoch,
            validation_batch_size=validation_batch_size,
            device=device,
        )
        self.history = training.history
        self.history.params["verbose"] = verbose
        training.advance()
        return training.history

    def save(self, path: str | PathLike[str], *, force: bool = False, **options: Any) -> None:
        """For tabtrain.load. Without `force`, no file is replaced but another model."""
        if (ending := PurePath(path).suffix.lower()) in _KERAS_ENDINGS:
            raise TabtrainError(
                f"Tabtrain writes its own kind of file, which Keras could not open as {ending}. "
                f"Save it as {PurePath(path).stem}.tabtrain, or export it to ONNX or TensorFlow.js."
            )
        refuse_options("save", options.keys() - {"include_optimizer"})
        super().save(path, force=force, **options)

    save_weights = _lacking("save_weights", "save, or get_weights")
    load_weights = _lacking("load_weights", "set_weights(tabtrain.load(path).get_weights())")
    to_json = _lacking("to_json", "save, or summary")
    train_on_batch = _lacking("train_on_batch", "fit(x, y, batch_size=len(x))")
    test_on_batch = _lacking("test_on_batch", "evaluate")
    predict_on_batch = _lacking("predict_on_batch", "predict")

    def summary_rows(self) -> list[tuple[str, str, int]]:
        """Each layer's description, the shape of a row of its outputs, and its parameter count."""
        from tabtrain.core.summary import layer_rows

        self._require_built()
        return [(text, sizes, layer.count_params()) for layer, text, sizes, _ in layer_rows(self)]

    def summary(
        self,
        *,
        print_fn: Callable[[str], object] | None = None,
        expand_nested: bool = False,
        show_trainable: bool = False,
        **unknown: Never,
    ) -> None:
        """Print the layers with their parameter counts."""
        from tabtrain.core.summary import summary_lines

        refuse_options("summary", unknown)
        if self.built:
            lines = summary_lines(self, expand_nested, show_trainable)
        else:
            lines = [
                *map(repr, self.layers),
                "Parameter counts follow from the first data it sees.",
            ]
        (print_fn or print)("\n".join(lines))

    def __repr__(self) -> str:
        return f"<{self.label} of {len(self.layers)} layers>"


def _joined_blocks(blocks: Sequence[Any]) -> Any:
    return pack_like(blocks[0], map(_joined, zip(*map(flatten, blocks), strict=True)))


def _joined(parts: Sequence[Tensor]) -> Tensor:
    """Blocks of rows as one tensor, which still knows its logits."""
    if len(parts) == 1:
        return parts[0]
    logits = [part.logits.data for part in parts if isinstance(part, Probabilities)]
    if isinstance(parts[0], Probabilities):
        return Probabilities(Tensor(np.concatenate(logits)), parts[0].activation)
    return Tensor(np.concatenate([part.data for part in parts]))
