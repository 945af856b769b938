"""Metrics of the confusion matrix at one threshold or many, for outputs that are a yes or no.

The precision-recall curve is interpolated as in Davis and Goadrich (2006), "The Relationship
Between Precision-Recall and ROC Curves".
"""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array, choose, require_count
from tabtrain.core.configurable import require_amount
from tabtrain.core.functions import Probabilities, sigmoid
from tabtrain.core.keras_differences import refuse_options, require_defaults
from tabtrain.core.losses import require_probabilities
from tabtrain.core.metrics.base import Metric, broadcast_weights, like_outputs, plain
from tabtrain.core.tensor import Tensor
from tabtrain.errors import TabtrainError

__all__ = [
    "AUC",
    "FalseNegatives",
    "FalsePositives",
    "Precision",
    "Recall",
    "TrueNegatives",
    "TruePositives",
]

_MOST_THRESHOLDS = 100_000


def _ratio(above: Array, below: Array) -> Array:
    return np.asarray(above / np.where(below == 0, 1, below))


class _Confusion(Metric):
    """Counts the negatives and the positives whose outputs fall between each two thresholds."""

    higher_is_better = True
    class_id: int | None = None

    def _set_thresholds(self, thresholds: Sequence[float] | Array) -> None:
        self._thresholds = np.array(thresholds)
        self._counts = self.add_weight((2, len(thresholds) + 1))

    def _outputs(self, y_pred: object) -> Array:
        return plain(y_pred)

    def update_state(self, y_true: object, y_pred: object, sample_weight: object = None) -> None:
        outputs = self._outputs(y_pred)
        positive = like_outputs(plain(y_true), outputs, self.name) != 0
        weights = broadcast_weights(sample_weight, outputs)
        cells = self._thresholds.astype(outputs.dtype).searchsorted(outputs)
        cells += positive * self._counts.shape[1]
        if self.class_id is not None:
            if outputs.ndim < 2 or self.class_id >= outputs.shape[-1]:
                raise TabtrainError(
                    f"Outputs of shape {outputs.shape} have no class_id {self.class_id}."
                )
            cells = cells[..., self.class_id]
            weights = None if weights is None else weights[..., self.class_id]
        counts = self._counts.data
        flat = None if weights is None else weights.ravel()
        counts += np.bincount(cells.ravel(), flat, counts.size).reshape(counts.shape)

    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        """From the true and false positives and negatives at each threshold."""
        raise NotImplementedError

    def result(self) -> Tensor:
        below = self._counts.data.cumsum(axis=1)
        (tn, fn), (fp, tp) = below[:, :-1], below[:, -1:] - below[:, :-1]
        return Tensor(np.reshape(self._score(tp, fp, tn, fn), ()))


class _AtThreshold(_Confusion):
    def __init__(
        self, thresholds: float | None = None, name: str | None = None, dtype: str | None = None
    ) -> None:
        super().__init__(dtype, name)
        self.thresholds = require_amount(0.5 if thresholds is None else thresholds, "thresholds", 1)
        self._set_thresholds([self.thresholds])


class TruePositives(_AtThreshold):
    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        return tp


class TrueNegatives(_AtThreshold):
    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        return tn


class FalsePositives(_AtThreshold):
    higher_is_better = False

    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        return fp


class FalseNegatives(_AtThreshold):
    higher_is_better = False

    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        return fn


class _Share(_AtThreshold):
    def __init__(
        self,
        thresholds: float | None = None,
        top_k: None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: str | None = None,
    ) -> None:
        require_defaults(type(self).__name__, top_k=(top_k, None))
        super().__init__(thresholds, name, dtype)
        self.class_id = None if class_id is None else require_count(class_id, "class_id", 0)


class Precision(_Share):
    """The share of the outputs above the threshold whose targets are positive."""

    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        return _ratio(tp, tp + fp)


class Recall(_Share):
    """The share of the positive targets whose outputs are above the threshold."""

    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        return _ratio(tp, tp + fn)


class AUC(_Confusion):
    """The area under the ROC or the precision-recall curve, at evenly spaced thresholds."""

    def __init__(
        self,
        num_thresholds: int = 200,
        curve: str = "ROC",
        summation_method: str = "interpolation",
        name: str | None = None,
        dtype: str | None = None,
        *,
        from_logits: bool = False,
        **unknown: object,
    ) -> None:
        refuse_options("AUC", [key for key, each in unknown.items() if each not in (None, False)])
        require_defaults("AUC", summation_method=(summation_method, "interpolation"))
        super().__init__(dtype, name)
        self.num_thresholds = require_count(num_thresholds, "num_thresholds", least=2)
        require_amount(num_thresholds, "num_thresholds", _MOST_THRESHOLDS)
        self.curve = choose({"roc": "ROC", "pr": "PR"}, curve, "curve")
        self.from_logits = bool(from_logits)
        self._set_thresholds(np.r_[-np.inf, np.linspace(0, 1, num_thresholds)[1:-1], np.inf])

    def _outputs(self, y_pred: object) -> Array:
        if self.from_logits and not isinstance(y_pred, Probabilities):
            return sigmoid(plain(y_pred)).data
        require_probabilities(plain(y_pred), self.name)
        return plain(y_pred)

    def _score(self, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
        if self.curve == "ROC":
            return np.asarray(-np.trapezoid(_ratio(tp, tp + fn), _ratio(fp, fp + tn)))
        # Between two thresholds, true positives are taken to grow in step with all positives.
        called, gained = tp + fp, -np.diff(tp)
        slope = _ratio(gained, -np.diff(called))
        growth = np.log(np.where(called[1:] > 0, _ratio(called[:-1], called[1:]), 1))
        areas = slope * (gained + (tp[1:] - slope * called[1:]) * growth)
        return _ratio(areas.sum(), tp[0] + fn[0])
