"""One fit gives both a model of every row and honest trials of it."""

from dataclasses import replace

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.steps import finish
from tabtrain.tables.fitting.choice import fit
from tabtrain.tables.fitting.problem import Progress
from tabtrain.tables.opening import open_table
from tabtrain.tables.plan import make_plan
from tabtrain.tables.reading import ReadOptions


def problem_of(columns):
    plan = finish(make_plan(open_table(columns, ReadOptions()), tt.Recipe("y")))
    return finish(plan.problem(np.arange(len(plan.rows)), 0))


def fitted(problem, folds, model="auto"):
    return finish(fit(problem, tt.Recipe("y", model), Progress(), folds))


@pytest.mark.parametrize("model", ["auto", "linear", "mean"])
def test_trials_of_noise_do_no_better_than_a_constant(model):
    random = np.random.default_rng(0)
    shops = [f"s{n}" for n in random.integers(0, 40, 120)]
    problem = problem_of(
        {"shop": shops, "x": random.normal(size=120), "y": random.normal(size=120)}
    )
    result = fitted(problem, problem.splitter.folds(4, problem.random("folds")), model)
    predicted = np.full(120, np.nan)
    for trial in result.trials:
        assert not set(trial.rows) & set(trial.fitted)
        outputs = trial.predictor.outputs(problem.cells[:, trial.rows])
        predicted[trial.rows] = trial.predictor.target.predicted(outputs)
    assert np.mean((predicted - problem.actual) ** 2) > 0.98 * problem.actual.var()
    assert result.rows == 120


def test_a_trial_does_not_see_its_rows_targets():
    random = np.random.default_rng(1)
    level, x = random.integers(0, 40, 240), random.normal(size=240)
    y = np.sin(level) + x**2 + random.normal(0, 0.2, 240)
    problem = problem_of({"shop": [f"s{n}" for n in level], "x": x, "y": y})
    folds = [(np.arange(160), np.arange(160, 240))]
    first = fitted(problem, folds).trials[0]
    actual = problem.actual.copy()
    actual[first.rows] = actual[first.rows[::-1]]
    second = fitted(replace(problem, actual=actual), folds).trials[0]
    cells = problem.cells[:, first.rows]
    ours, theirs = (each.predictor.outputs(cells)[:, 0] for each in (first, second))
    assert np.abs(ours - theirs).mean() < 0.15


def test_the_kept_model_also_learns_the_rows_that_no_fold_fitted():
    x, z = np.linspace(0, 10, 400), np.random.default_rng(2).normal(size=400)
    problem = problem_of({"x": x, "z": z, "y": 5 * np.cos(2 * z) - 3 * (x > 8.5)})
    result = fitted(problem, [(np.arange(320), np.arange(320, 400))])
    late = problem.cells[:, 360:]
    for predictor, low, high in ((result.predictor, 0, 1), (result.trials[1].predictor, 1.5, 9)):
        errors = predictor.target.predicted(predictor.outputs(late)) - problem.actual[360:]
        assert low <= abs(errors.mean()) < high
