import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import tabtrain as tt
from tabtrain.stats.targets import Classification, Regression
from tabtrain.tables.evaluation.scores import score
from tabtrain.tables.fitting.conformal import conformalize
from tabtrain.tables.predicting.predictor import Predictions

RANDOM = np.random.default_rng(0)


def test_regression_scores_match_the_references():
    actual, values = RANDOM.normal(size=(2, 12))
    found = Predictions(values, None, None, None, None, ())
    scores = score(
        Regression("y"),
        found,
        actual,
        {"exact": actual, "far": actual + 9, "same": values},
        None,
        {},
    )
    assert scores.model.rmse == pytest.approx(metrics.root_mean_squared_error(actual, values))
    assert scores.model.r2 == pytest.approx(metrics.r2_score(actual, values))
    expected = stats.ttest_1samp(abs(actual - values), 0).confidence_interval()
    assert scores.interval == pytest.approx(expected, rel=1e-3)
    assert scores.verdicts == {"exact": "worse", "far": "better", "same": "no clear difference"}


def test_class_scores_match_the_references():
    actual, chances = RANDOM.integers(0, 3, 40), RANDOM.dirichlet([1, 1, 1], 40)
    chosen = chances.argmax(axis=1)
    scores = score(
        Classification("y", ("a", "b", "c")),
        Predictions(chosen, chances, None, None, None, ()),
        actual,
        {},
        None,
        {},
    )
    assert scores.model.log_loss == pytest.approx(metrics.log_loss(actual, chances))
    assert scores.precision == pytest.approx(metrics.precision_score(actual, chosen, average=None))
    assert scores.recall == pytest.approx(metrics.recall_score(actual, chosen, average=None))
    expected = stats.binomtest(sum(chosen == actual), 40).proportion_ci(method="wilson")
    assert scores.interval == pytest.approx(expected)


def test_copies_within_a_group_do_not_narrow_the_interval():
    errors = RANDOM.uniform(1, 2, 8)
    intervals = [
        score(
            Regression("y"), Predictions(each, None, None, None, None, ()), each * 0, {}, groups, {}
        ).interval
        for each, groups in ((errors, None), (errors.repeat(50), np.arange(8).repeat(50)))
    ]
    assert intervals[0] == pytest.approx(intervals[1])


def test_margins_use_the_conformal_rank():
    assert conformalize(np.zeros(8), np.arange(8.0)) is None
    assert conformalize(np.zeros(19), np.arange(1.0, 20)).widths == pytest.approx([18])
    predicted = np.linspace(1, 10, 2000)
    widths = conformalize(predicted, predicted * RANDOM.normal(1, 0.1, 2000)).widths
    assert widths[-1] > 3 * widths[0]


def test_outputs_that_hardly_differ_give_no_absurd_range_to_one_that_does():
    outputs = np.linspace(0, 1e-3, 100)
    actual = np.tile([-1.0, 1.0], 50) * np.r_[np.ones(96), np.full(4, 2)]
    low, high = conformalize(outputs, actual).ends(Regression("y"), np.array([5.0]), None)
    assert -25 < low[0] < 0 < 5 < high[0] < 35


def test_a_perfect_ranking_has_a_narrow_interval():
    table = {"x": [*range(180), *range(300, 320)], "y": ["no"] * 180 + ["yes"] * 20}
    scores = tt.train(table, "y", model="linear", split_as="random").scores
    assert (scores.model.auc, scores.ranking.interval) == (1, pytest.approx((0.95, 1)))
