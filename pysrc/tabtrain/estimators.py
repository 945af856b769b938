"""Tabtrain's table model as scikit-learn estimators. Only this module needs scikit-learn."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from tabtrain.api import train
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predicting.tasks import Task
from tabtrain.tables.reading import ReadOptions, table_from_columns
from tabtrain.tables.recipe import ModelName, Network

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import multiclass, validation
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "tabtrain.estimators needs scikit-learn. Install it with: pip install scikit-learn",
        name=error.name,
    ) from error

_SEEDS = 2**31 - 1


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        model: ModelName | Network = "auto",
        random_state: Any = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _columns(self, X: Any, *, reset: bool) -> dict[str, Array]:
        """A DataFrame's columns keep their types. Unnamed ones are x0, x1 and so on."""
        if hasattr(X, "iloc") and X.ndim == 2 and X.size:
            validation.validate_data(self, X, reset=reset, skip_check_array=True)
            columns = [column for _, column in X.items()]
        else:
            checks = {"dtype": None, "ensure_all_finite": "allow-nan"}
            columns = list(validation.validate_data(self, X, reset=reset, **checks).T)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(len(columns))])
        return dict(zip(names, columns, strict=True))

    def _checked_target(self, y: Any, dtype: Any) -> Array:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        values = validation.check_array(y, dtype=dtype, ensure_2d=False, input_name="y")
        return np.asarray(validation.column_or_1d(values, warn=True))

    def _train(self, X: Any, values: Array, name: object, task: Task) -> Self:
        columns = self._columns(X, reset=True)
        validation.check_consistent_length(next(iter(columns.values())), values)
        if len(values) == 1:
            raise TabtrainError("Cannot learn from 1 sample. Pass more rows.")
        target = name if isinstance(name, str) and name else "y"
        while target in columns:
            target += "_"
        # Scoring is the caller's business, so no rows are held out.
        options: dict[str, Any] = {"test_fraction": 0, "seed": self._seed(), **(self.options or {})}
        if not hasattr(self, "feature_names_in_"):  # a matrix of features holds no identifiers
            options.setdefault("keep", list(columns))
        kind = "category" if task == "classification" else "number"
        options["kinds"] = {**options.get("kinds", {}), target: kind}
        self.model_ = train(
            columns | {target: values}, target, model=self.model, task=task, **options
        )
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(validation.check_random_state(self.random_state).randint(_SEEDS))

    def _predictions(self, X: Any) -> Predictions:
        validation.check_is_fitted(self)
        return self.model_.predictions(self._columns(X, reset=False))


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts a number. `options` are those of `tabtrain.train`, and `model_` is its result."""

    def fit(self, X: Any, y: Any) -> Self:
        values = self._checked_target(y, np.float64)
        return self._train(X, values, getattr(y, "name", None), "regression")

    def predict(self, X: Any) -> Array:
        return self._predictions(X).values


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Predicts a class. `options` are those of `tabtrain.train`, and `model_` is its result."""

    def fit(self, X: Any, y: Any) -> Self:
        values = self._checked_target(y, None)
        multiclass.check_classification_targets(values)
        self.classes_, codes = np.unique(values, return_inverse=True)
        if len(self.classes_) == 1:
            raise TabtrainError("y holds one class, so there is nothing to learn. Pass more rows.")
        labels = _labels(self.classes_)
        self._train(X, np.array(labels, object)[codes], getattr(y, "name", None), "classification")
        self._positions = np.array([labels.index(label) for label in self.model_.classes])
        return self

    def predict_proba(self, X: Any) -> Array:
        learned = self._predictions(X).chances()
        chances = np.zeros((len(learned), len(self.classes_)))
        chances[:, self._positions] = learned
        return chances

    def predict(self, X: Any) -> Array:
        chosen = self._predictions(X).values
        return np.asarray(self.classes_[self._positions[chosen]])


def _labels(classes: Array) -> list[str]:
    """The classes as text. They are numbered if a table would merge two, or miss one such as NA."""
    labels = list(map(str, classes.tolist()))
    (column,) = table_from_columns({"y": labels}, ReadOptions(kinds={"y": "category"})).columns
    if sorted(column.levels) == sorted(labels):
        return labels
    return [f"class {at}" for at in range(len(labels))]
