"""Tabtrain's table model as scikit-learn estimators. Only this module needs scikit-learn."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np

from tabtrain.api import train
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.stats.targets import Task
from tabtrain.tables.parsing.formats import EDITION, ColumnFormat
from tabtrain.tables.parsing.normalising import category_key, name_key, trim_cell, word_key
from tabtrain.tables.parsing.scalars import is_plain_number, spell_value
from tabtrain.tables.predicting.predictor import Predictions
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
# A column that is given a format is not guessed about.
_NUMBERS = ColumnFormat("number", decimal=".", edition=EDITION)
_LABELS = ColumnFormat("category", edition=EDITION)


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

    def _columns(self, X: Any, *, reset: bool) -> list[Any]:
        """A DataFrame's columns keep their types."""
        if hasattr(X, "iloc") and X.ndim == 2 and X.size:
            validation.validate_data(self, X, reset=reset, skip_check_array=True)
            columns = [column for _, column in X.items()]
        else:
            checks = {"dtype": None, "ensure_all_finite": "allow-nan"}
            columns = list(validation.validate_data(self, X, reset=reset, **checks).T)
        return [*map(_plain, columns)]

    def _checked_target(self, y: Any, dtype: Any) -> Array:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        values = validation.check_array(y, dtype=dtype, ensure_2d=False, input_name="y")
        return np.asarray(validation.column_or_1d(values, warn=True))

    def _train(self, X: Any, values: Array, name: object, task: Task) -> Self:
        features = self._columns(X, reset=True)
        validation.check_consistent_length(features[0], values)
        if len(values) == 1:
            raise TabtrainError("Cannot learn from 1 sample. Pass more rows.")
        given = getattr(self, "feature_names_in_", [f"x{at}" for at in range(len(features))])
        *self._names, target = _distinct_names([*given, name if isinstance(name, str) else "y"])
        options = dict(self.options or {})
        reading = {e.name: options[e.name] for e in fields(ReadOptions) if e.name in options}
        formats = {target: _LABELS if task == "classification" else _NUMBERS}
        self._respelled: dict[str, dict[str, str]] = {}
        for each, column in zip(self._names, features, strict=True):
            if each not in options.get("kinds", {}):
                formats[each], self._respelled[each] = _as_it_is(column, ReadOptions(**reading))
        split_by = options.get("split_by")
        defaults = {
            "test_fraction": 0,  # scoring is the caller's business
            "seed": self._seed(),
            "split_as": "random" if split_by is None else None,
        }
        kept = options.get("keep", ())
        options["keep"] = [
            *([kept] if isinstance(kept, str) else kept),
            *(e for e in self._names if split_by is None or name_key(e) != name_key(split_by)),
        ]
        table = self._table(features) | {target: values}
        self.model_ = train(
            table, target, model=self.model, task=task, formats=formats, **defaults | options
        )
        return self

    def _table(self, features: Sequence[Any]) -> dict[str, Any]:
        table = dict(zip(self._names, features, strict=True))
        for name, spellings in self._respelled.items():
            if spellings:
                table[name] = [spellings.get(text, text) for text in map(spell_value, table[name])]
        return table

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(validation.check_random_state(self.random_state).randint(_SEEDS))

    def _predictions(self, X: Any) -> Predictions:
        validation.check_is_fitted(self)
        table = self._table(self._columns(X, reset=False))
        return self.model_.predictions(table, workers=(self.options or {}).get("workers"))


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
        labels = _distinct_labels(map(str, self.classes_.tolist()))
        self._train(X, np.array(labels, object)[codes], getattr(y, "name", None), "classification")
        self._positions = np.array([labels.index(label) for label in self.model_.classes])
        return self

    def predict_proba(self, X: Any) -> Array:
        learned = self._predictions(X).class_probabilities()
        probs = np.zeros((len(learned), len(self.classes_)))
        probs[:, self._positions] = learned
        return probs

    def predict(self, X: Any) -> Array:
        chosen = self._predictions(X).values
        return np.asarray(self.classes_[self._positions[chosen]])


def _plain(column: Any) -> Any:
    """Numbers become floats. Any other column keeps its values, with None for pandas' gaps."""
    if str(column.dtype) == "category" or column.dtype.kind in "mM":
        return column
    if hasattr(column, "isna"):
        is_numeric = column.dtype.kind in "iuf"
        column = column.to_numpy(float if is_numeric else object, na_value=np.nan)
    if column.dtype.kind == "O" and all(e is None or is_plain_number(e) for e in column):
        column = column.astype(np.float64)
    if column.dtype.kind in "iuf":
        column = column.astype(np.float64)
        validation.assert_all_finite(column, allow_nan=True, input_name="X")
    return column


def _distinct_names(names: Iterable[str]) -> list[str]:
    """As a table spells them, without padding. Those that would then be the same are numbered."""
    distinct: dict[str, None] = {}
    for name in names:
        name = stem = " ".join(trim_cell(name).split()) or "x"
        number = 1
        while name in distinct:
            name = f"{stem}_{(number := number + 1)}"
        distinct[name] = None
    return list(distinct)


def _distinct_labels(texts: Iterable[str]) -> list[str]:
    """One that a table would join to an earlier one, or miss as it does NA, is numbered."""
    labels: dict[str | None, str] = {None: ""}
    for text in texts:
        label, number = trim_cell(text), 0
        while (key := category_key(label, _LABELS)) in labels:
            label = f"{trim_cell(text)} #{(number := number + 1)}".lstrip()
        labels[key] = label
    return list(labels.values())[1:]


def _as_it_is(column: Any, options: ReadOptions) -> tuple[ColumnFormat, dict[str, str]]:
    """A format under which the column loses nothing, and the texts to respell for that.

    Texts count as numbers or dates only if each of them is one, and no two are the same one.
    """
    if column.dtype.kind == "f":
        return _NUMBERS, {}
    probing = replace(options, kinds={}, allow_ambiguous=True)
    (read,) = table_from_columns({"x": column}, probing).columns
    if column.dtype.kind in "mM":
        return read.format, {}
    absent = {"", *map(word_key, options.missing)}
    texts = [e for e in dict.fromkeys(map(spell_value, column)) if word_key(e) not in absent]
    if read.kind in ("number", "date"):
        form = replace(read.format, missing=())  # without the sentinels that the reader saw
        (read,) = table_from_columns({"x": column}, replace(probing, formats={"x": form})).columns
        if len(np.unique(read.values[~read.is_missing])) == len(texts):
            return form, {}
    pairs = zip(texts, _distinct_labels(texts), strict=True)
    form = replace(_LABELS, kind="text") if read.kind == "text" else _LABELS
    return form, {text: label for text, label in pairs if label != trim_cell(text)}
