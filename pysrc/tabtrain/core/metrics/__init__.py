"""Metrics, which gather a score over the batches of an epoch."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from tabtrain.core.configurable import by_name, make
from tabtrain.core.losses import Loss
from tabtrain.core.metrics import confusion, means
from tabtrain.core.metrics.base import Metric

_KINDS: dict[str, Callable[..., Metric]] = {
    "accuracy": means.SuitableAccuracy,
    "acc": means.SuitableAccuracy,
    "mse": means.MeanSquaredError,
    "mae": means.MeanAbsoluteError,
    "mape": means.MeanAbsolutePercentageError,
}
_CLASSES = {
    name: getattr(module, name)
    for module in (means, confusion)
    for name in module.__all__
    if name[0].isupper() and name not in ("Mean", "MeanMetricWrapper")
}


def get(wanted: Any, loss: Loss | None = None) -> Metric:
    """From a name, an object, a function or a description. "accuracy" follows the loss."""
    is_stock = getattr(wanted, "__module__", None) in (means.__name__, "tabtrain.core.row_losses")
    if is_stock and isinstance(wanted, FunctionType) and wanted.__name__ != "huber":
        wanted = wanted.__name__  # so that it can be saved
    metric = wanted() if isinstance(wanted, type) else wanted
    if isinstance(metric, str):
        others = {name: each for name, each in _CLASSES.items() if each is not means.Accuracy}
        metric = make(_KINDS | others, {"class_name": metric, "config": {"name": metric}}, "metric")
    elif not callable(metric):
        metric = make(_CLASSES | by_name(means.SuitableAccuracy), metric, "metric")
    if isinstance(metric, means.SuitableAccuracy):
        metric.loss = loss
    return metric if isinstance(metric, Metric) else means.MeanMetricWrapper(metric)
