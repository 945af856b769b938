"""What `compile` chose: a loss and metrics for each output, and their totals over batches."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tabtrain.core import losses
from tabtrain.core.arrays import Array
from tabtrain.core.callbacks import Logs
from tabtrain.core.configurable import require_amount
from tabtrain.core.examples import Several, lone, one_for_each, sample_weights
from tabtrain.core.layers.base import Regularizer, penalties
from tabtrain.core.losses import Loss
from tabtrain.core.masks import mask_of
from tabtrain.core.nests import flatten, map_nest
from tabtrain.core.shapes import Shape
from tabtrain.core.symbolic import unique_name
from tabtrain.core.tensor import Tensor, Variable
from tabtrain.errors import TabtrainError

if TYPE_CHECKING:
    from tabtrain.core.metrics.base import Metric


@dataclass
class Head:
    """An output that is scored."""

    place: int  # among the outputs
    name: str
    loss: Loss | None
    weight: float
    metrics: dict[str, tuple[Metric, bool]]  # by name in the logs, with whether it is weighted
    shape: Shape = ()  # of the latest outputs that targets were checked for


def _metric(wanted: Any, loss: Loss | None = None) -> Metric:
    from tabtrain.core import metrics  # late, as many models have none

    return metrics.get(wanted, loss)


def _listed(metrics: Any) -> list[Any]:
    return list(dict.fromkeys(each for each in flatten(metrics) if each is not None))


class Objective:
    """Each argument is for the one output, or is a list or a dict by name for several."""

    def __init__(self, loss: Any, loss_weights: Any, metrics: Any, weighted_metrics: Any) -> None:
        if any(isinstance(each, str) or callable(each) for each in flatten(loss_weights)):
            raise TabtrainError(
                f"Expected loss_weights to be numbers, but got {loss_weights!r}. Pass metrics by "
                'keyword, as in metrics=["accuracy"].'
            )
        self.loss = map_nest(lambda each: None if each is None else losses.get(each), loss)
        self.loss_weights = map_nest(
            lambda each: None if each is None else require_amount(each, "a loss's weight"),
            loss_weights,
        )
        self.metrics, self.weighted_metrics = metrics or (), weighted_metrics or ()
        for each in _listed([self.metrics, self.weighted_metrics]):
            _metric(each)  # so that a wrong name is refused now
        self.names: list[str] = []
        self.heads: list[Head] = []
        self.trackers: Sequence[Metric] = ()
        self.depends_on_batches = False  # whether the loss of all rows is not that of batches
        self.scoring = Tally([], 0, [], ())

    def bind(
        self,
        names: list[str],
        are_keys: bool,
        regularized: Sequence[tuple[Variable, Regularizer]],
        trackers: Sequence[Metric],
    ) -> None:
        """Fit it to a model's outputs, the weights that have penalties, and its layers' metrics."""
        self.trackers = trackers
        if names != self.names:
            self.names, self.heads = names, self._shared_out(names)
        # As in Keras, the losses of a dict of outputs are reported in the order they were given.
        order = list(self.loss) if are_keys and isinstance(self.loss, Mapping) else names
        scored = {head.name for head in self.heads if head.loss}
        parts = [f"{name}_loss" for name in order if name in scored and len(scored) > 1]
        self._tally_of = partial(
            Tally, outputs=len(names), parts=parts, regularized=regularized, trackers=trackers
        )
        self.scoring = self._tally_of(self.heads)

    def _shared_out(self, names: list[str]) -> list[Head]:
        def shared_out(given: Any, what: str) -> list[Any]:
            if not isinstance(given, Mapping | list | tuple):
                return [given] * len(names)
            values = one_for_each(given, names, what, True)
            for name, each in zip(names, values, strict=True):
                if isinstance(each, Mapping | list | tuple):
                    raise TabtrainError(f"Expected {what} for {name!r}, but got {each!r:.100}.")
            return values

        def metrics_of(given: Any) -> list[Any]:
            if len(names) == 1 or not given:
                return [given] * len(names)
            return one_for_each(given, names, "a list of metrics", True)

        columns = (
            shared_out(self.loss, "a loss"),
            shared_out(self.loss_weights, "a number in loss_weights"),
            metrics_of(self.metrics),
            metrics_of(self.weighted_metrics),
        )
        heads, taken = [], {"loss"}
        for place, (loss, weight, *groups) in enumerate(zip(*columns, strict=True)):
            prefix, metrics = f"{names[place]}_" if len(names) > 1 else "", {}
            for is_weighted, group in enumerate(groups):
                for wanted in _listed(group):
                    metric = _metric(wanted, loss)
                    name = prefix + metric.name
                    if is_weighted and name in taken:
                        name = f"{prefix}weighted_{metric.name}"
                    metrics[unique_name(name, taken)] = copy.deepcopy(metric), bool(is_weighted)
            if loss or metrics:
                heads.append(
                    Head(place, names[place], loss, 1 if weight is None else weight, metrics)
                )
        return heads

    def checked_targets(self, targets: Any, rows: int, samples: list[Tensor]) -> Array | Several:
        """As the losses expect them. The samples hold a row of each output."""
        if targets is None and self.heads:
            raise TabtrainError(
                "Expected inputs and targets as two arrays, as in fit(x, y). To learn from "
                "add_loss alone, compile with loss=None."
            )
        if not self.heads:
            return Several([])
        if len(self.names) == 1:
            given = [lone(targets, self.names[0], "targets", samples[0].ndim)]
        else:
            given = self._for_heads(targets, "targets")
        checked = []
        for head, values in zip(self.heads, given, strict=True):
            if values is None:
                raise TabtrainError(f"Expected targets for the output {head.name!r}, but got none.")
            sample = samples[head.place]
            head.shape, self._dtype = (None, *sample.shape[1:]), sample.dtype
            checked.append((head.loss or Loss()).check(values, (rows, *sample.shape[1:]), sample))
        return checked[0] if len(self.names) == 1 else Several(checked)

    def _for_heads(self, given: Any, what: str) -> list[Any]:
        """Outputs that are not scored may be left out."""
        if len(self.heads) == 1 and not isinstance(given, Mapping | list | tuple):
            return [given]
        if isinstance(given, list | tuple) and len(given) == len(self.heads):
            return list(given)
        for_outputs = one_for_each(given, self.names, what, True)
        return [for_outputs[head.place] for head in self.heads]

    def checked_weights(self, weights: Any, rows: int) -> Array | Several | None:
        """One array is for every output."""
        if weights is None:
            return None
        if not self.heads:
            raise TabtrainError("sample_weight needs a loss to weigh. Give compile one.")
        is_list = len(self.names) > 1 and isinstance(weights, list | tuple)
        if isinstance(weights, Mapping) or (is_list and not all(map(np.isscalar, weights))):
            given = self._for_heads(weights, "a sample_weight")
        else:
            given = [weights] * len(self.heads)
        checked = [
            sample_weights(each, (rows, *head.shape[1:]), self._dtype)
            for head, each in zip(self.heads, given, strict=True)
        ]
        return checked[0] if len(self.names) == 1 else Several(checked)

    def tally(self) -> Tally:
        """For training. Unlike `scoring` it has metrics of its own, since it may be paused."""
        heads = [
            replace(head, metrics=copy.deepcopy(head.metrics)) if head.metrics else head
            for head in self.heads
        ]
        return self._tally_of(heads)


class Tally:
    """Works out each batch's loss, and keeps the totals that are logged."""

    def __init__(
        self,
        heads: list[Head],
        outputs: int,
        parts: list[str],
        regularized: Sequence[tuple[Variable, Regularizer]],
        trackers: Sequence[Metric] = (),
    ) -> None:
        self._heads, self._regularized, self._is_several = heads, regularized, outputs > 1
        self._metrics = {name: each for head in heads for name, (each, _) in head.metrics.items()}
        scored = [head for head in heads if head.loss]
        self._parts = parts
        self._totals: Logs = {}
        self._updates = [
            (at, *each) for at, head in enumerate(heads) for each in head.metrics.values()
        ]
        if self._is_several:  # the order of Keras's evaluate
            self._metrics = dict(sorted(self._metrics.items()))
        taken = {"loss", *parts, *self._metrics}
        self._metrics |= {unique_name(each.name, taken): each for each in trackers}
        self.names = ["loss", *self._parts, *self._metrics]
        is_plain = outputs == len(scored) == 1 and scored[0].weight == 1 and not regularized
        self._plain_loss = scored[0].loss if is_plain else None
        self.reads_outputs = bool(self._updates or parts)
        self.reset()

    def reset(self) -> None:
        self._rows, self._total = 0, 0.0
        if self._parts:
            self._totals = dict.fromkeys(self._parts, 0.0)
        for metric in self._metrics.values():
            metric.reset_state()

    def loss(self, outputs: Any, targets: Any, weights: Any, added: list[Tensor]) -> Tensor:
        """Of a batch, which `count` then adds to the totals."""
        plain = self._plain_loss
        if plain and not added and isinstance(outputs, Tensor) and not hasattr(outputs, "mask"):
            self._batch: list[tuple[Any, ...]] = [(outputs, targets, weights, None)]
            return plain.compute(targets, outputs, weights)
        terms = [*self._terms(outputs, targets, weights), *added, *penalties(self._regularized)]
        if not terms:
            raise TabtrainError("The model has no loss. Give compile one, or use add_loss.")
        return sum(terms[1:], terms[0])

    def observe(self, outputs: Any, targets: Any, weights: Any = None) -> None:
        """In place of `loss`, for a batch whose loss a GPU has worked out."""
        self._terms(outputs, targets, weights, bool(self._parts))

    def _terms(self, outputs: Any, targets: Any, weights: Any, scores: bool = True) -> list[Tensor]:
        flat, terms, self._batch, self._batch_parts = flatten(outputs), [], [], {}
        for at, head in enumerate(self._heads):
            output = flat[head.place]
            wanted, weighing = (
                each.arrays[at] if isinstance(each, Several) else each
                for each in (targets, weights)
            )
            mask = _mask_as_weights(output, head.name)
            if mask is not None:
                weighing = mask if weighing is None else (mask.T * weighing.T).T
            self._batch.append((output, wanted, weighing, mask))
            if head.loss and scores:
                if mask is not None and head.loss.reduction != "sum":  # a mean of what is left
                    weighing = weighing * (mask.size / np.maximum(mask.sum(), 1))
                value = head.loss.compute(wanted, output, weighing)
                self._batch_parts[f"{head.name}_loss"] = value.data
                terms.append(value if head.weight == 1 else value * head.weight)
        return terms

    def count(self, loss: float, rows: int) -> None:
        self._rows += rows
        self._total += loss * rows
        for name in self._parts:
            self._totals[name] += float(self._batch_parts[name]) * rows
        for at, metric, is_weighted in self._updates:
            outputs, targets, weights, mask = self._batch[at]
            metric.update(targets, outputs, weights if is_weighted else mask)

    def logs(self) -> Logs:
        logs = {"loss": self._total / self._rows}
        for name in self._parts:
            logs[name] = self._totals[name] / self._rows
        for name, metric in self._metrics.items():
            logs[name] = metric.logged()
        return logs


def _mask_as_weights(output: Tensor, name: str) -> Array | None:
    mask = mask_of(output)
    if mask is not None and mask.shape != output.shape[: mask.ndim]:
        raise TabtrainError(
            f"The output {name!r} has shape {output.shape}, but a mask of shape {mask.shape}. A "
            "layer that drops the steps needs a compute_mask that returns None."
        )
    return None if mask is None else mask.astype(output.dtype)
