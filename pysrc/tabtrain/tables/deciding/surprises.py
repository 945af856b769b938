"""The rows whose value a model, without having seen them, least expected. Many are typos."""

from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.numbers import show_figures
from tabtrain.stats.targets import Target
from tabtrain.steps import Steps
from tabtrain.tables.job import Job
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table
from tabtrain.tables.writing.spelling import spell_predictions
from tabtrain.words import counted

_MOST = 20
_LEAST_ODDS = 9  # against the row's class
_LEAST_REACHES = 2  # from the prediction to an end of its range: 1 in 1,000 of normal errors
_FOLDS = 5


@dataclass(frozen=True)
class Surprise:
    row: int
    """Its position in the table."""
    number: int
    """Its number in the file, as a spreadsheet counts."""
    value: str
    """As the file spells it."""
    expected: str
    """What the model said, and how sure it was."""


@dataclass(frozen=True)
class Surprises:
    rows: tuple[Surprise, ...]
    """The most surprising first, and at most twenty."""
    checked: int
    """The rows that were held out, which alone can surprise."""
    unchecked: int

    @property
    def sentence(self) -> str:
        among = f"the {counted(self.checked, 'row')} that the model was tested on"
        if not self.unchecked:
            among = f"all {counted(self.checked, 'row')}"
        if not self.checked:
            return "No rows were held out, so none could surprise the model."
        if not self.rows:
            return f"Among {among}, no value is far from what the model expected."
        return (
            f"Among {among}, these values are the furthest from what the model expected without "
            "having seen them. Some may be typos."
        )


def _by_number(found: Predictions, actual: Array) -> Array:
    """Each miss, in units of how far the row's own range reaches on that side."""
    residuals = np.abs(actual - found.values)
    if found.low is None or found.high is None:
        reach = np.quantile(residuals, 0.9)
    else:
        reach = np.where(actual > found.values, found.high - found.values, found.values - found.low)
        reach = np.maximum(reach, (found.high - found.low) / 20)  # a range may be cut off at zero
    rounding = 1e-9 * np.abs(actual).max()
    return np.asarray(residuals / np.maximum(reach, rounding) / _LEAST_REACHES)


def _by_class(probs: Array, actual: Array) -> Array:
    own = np.maximum(probs[np.arange(len(actual)), actual], 1e-300)
    return np.asarray(probs.max(axis=1) / own / _LEAST_ODDS)


def show_value(target: Target, value: float) -> str:
    """A predicted number or time, for reading."""
    if target.time_format:
        return spell_predictions(target, np.array([value]))[0]
    return show_figures(value, 4)


def _expected(job: Job, found: Predictions, at: int) -> str:
    if found.probabilities is not None:
        likeliest = int(found.probabilities[at].argmax())
        confidence = min(found.probabilities[at, likeliest], 0.999)
        return f"{job.plan.target.classes[likeliest]}, at {confidence:.1%}"
    target = job.plan.target
    value = show_value(target, found.values[at])
    if found.low is None or found.high is None:
        return value
    return f"{value} ({show_value(target, found.low[at])} to {show_value(target, found.high[at])})"


def find_surprises(job: Job) -> Surprises:
    """Among the held-out rows of a job that has finished."""
    found, held, table = job.predictions, job.held_out, job.table
    if found is None:
        return Surprises((), 0, len(job.plan.rows))
    if found.probabilities is None:
        surprise = _by_number(found, held.actual)
    else:
        surprise = _by_class(found.probabilities, held.actual)
    beyond = np.flatnonzero(surprise > 1)
    places = beyond[np.argsort(-surprise[beyond], kind="stable")[:_MOST]]
    rows = held.rows[places]
    texts = table.spell(rows)[table.names.index(job.plan.target.name)] if len(rows) else []
    listed = (
        Surprise(row, int(table.row_numbers[row]), text.strip(), _expected(job, found, at))
        for at, row, text in zip(places.tolist(), rows.tolist(), texts, strict=True)
    )
    return Surprises(tuple(listed), len(held.rows), len(job.plan.rows) - len(held.rows))


def check_every_row(table: Table, recipe: Recipe) -> Steps[Surprises]:
    """By cross-validation at random, so that a row's neighbours help to judge it."""
    every = replace(recipe, split_as="random", split_by=None, test_fraction=None, folds=_FOLDS)
    job = Job(table, replace(every, model="auto") if recipe.network else every)
    yield from job.run()
    return find_surprises(job)
