import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import tabtrain as tt
from tabtrain.steps import finish
from tabtrain.tables.inspection import shapley
from tabtrain.tables.reading import table_from_columns
from tests.bench import hard_tables as hard

VERSION_1 = Path(__file__).parents[1] / "modelfile" / "fixtures" / "version-1-logistic.tabtrain"


def frauds(rows, seed):
    """The class to look for comes first in the alphabet."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows)).round(3)
    is_fraud = random.logistic(size=rows) < 1.5 * a + b - 3
    return pd.DataFrame({"a": a, "b": b, "y": np.where(is_fraud, "fraud", "ok")})


TABLE, NEW = frauds(2000, 0), frauds(20_000, 1)


@pytest.fixture(scope="module")
def job():
    job = tt.Job(table_from_columns(TABLE), tt.Recipe("y", "linear"))
    finish(job.run())
    return job


def test_the_tradeoff_counts_the_held_out_rows(job):
    tradeoff = tt.load(job.model.to_bytes()).tradeoff
    chances, is_case = job.predictions.class_probabilities()[:, 0], job.held_out.actual == 0
    assert job.model.scores.model.auc == pytest.approx(metrics.roc_auc_score(is_case, chances))
    for at in (50, 200, 400):
        flagged = chances >= tradeoff.thresholds[at]
        assert tradeoff.recall[at] == metrics.recall_score(is_case, flagged)
        assert tradeoff.precision[at] == metrics.precision_score(is_case, flagged)
    assert tradeoff.cases_in_top(100) == pytest.approx(
        is_case[np.argsort(-chances)[:100]].sum(), 0.02
    )
    said, seen, rows = tradeoff.calibration()
    assert (rows.sum(), seen @ rows) == (2000, pytest.approx(is_case.sum()))
    assert (np.diff(said) > 0).all()
    assert np.abs(said - seen).max() < 0.12


@pytest.mark.parametrize("positive", [None, "OK"])
def test_a_threshold_decides_predictions_and_scores(positive):
    job = tt.Job(
        table_from_columns(TABLE), tt.Recipe("y", "linear", threshold=0.123, positive=positive)
    )
    model = tt.load(finish(job.run()).to_bytes())
    label = "ok" if positive else "fraud"
    flagged = model.probabilities(NEW)[:, model.classes.index(label)] >= 0.123
    assert ((model.predict(NEW) == label) == flagged).all()
    confusion = metrics.confusion_matrix(job.held_out.actual, job.predictions.values)
    assert np.array(model.scores.confusion).tolist() == confusion.tolist()
    assert model.scores.model.accuracy == confusion.trace() / 2000
    assert model.threshold == 0.123
    assert f"It predicts y = {label} from a probability of 0.123 up" in model.headline


def test_a_budget_flags_that_share_of_new_rows(job):
    model = job.model.with_threshold(budget=0.05)
    assert (model.predict(NEW) == "fraud").mean() == pytest.approx(0.05, abs=0.012)
    assert model.to_bytes() == tt.train(TABLE, "y", model="linear", budget=0.05).to_bytes()
    assert model.with_threshold().scores.confusion == job.model.scores.confusion


def test_costs_find_the_threshold_that_costs_least(job):
    def cost(model):
        flagged, is_case = model.predict(NEW) == "fraud", NEW.y == "fraud"
        return 20 * (is_case & ~flagged).sum() + (flagged & ~is_case).sum()

    best = min(cost(job.model.with_threshold(each)) for each in (0.02, 0.035, 0.05, 0.07, 0.1))
    assert cost(job.model.with_threshold(costs=(20, 1))) < min(1.05 * best, cost(job.model) / 2)


def test_a_network_s_test_rows_do_not_choose_its_threshold():
    model = tt.train(TABLE, "y", model=tt.Network((), epochs=3), budget=0.1)
    assert (model.tradeoff.rows, model.test_tradeoff.rows, model.scores.rows) == (320, 400, 400)
    assert model.tradeoff.at(model.threshold)[0] in (31, 32)


UNVALIDATED = tt.Network(epochs=1, validation_split=0)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("a", {"threshold": 0.3}, "two classes"),
        ("y", {"threshold": 30}, "between 0 and 1"),
        ("y", {"budget": 1.5}, "between 0 and 1"),
        ("y", {"budget": 200}, "all 200 rows"),
        ("y", {"costs": (1, 0)}, "two costs"),
        ("y", {"costs": 5}, "two costs"),
        ("y", {"budget": 0.1, "threshold": 0.2}, "only one"),
        ("y", {"positive": "maybe"}, "'fraud' or 'ok'"),
        ("y", {"budget": 0.1, "test_fraction": 0, "model": UNVALIDATED}, "held-out rows"),
        ("y", {"folds": 3, "test_fraction": 0.2}, "Folds"),
    ],
)
def test_mistakes_are_named(target, options, message):
    with pytest.raises(tt.TabtrainError, match=message):
        tt.train(TABLE[:200], target, **{"model": "linear"} | options)


def exact_shapley(model, cells, column):
    """Straight from the definition, over the model's own background."""
    background, players = model.background.cells, range(len(cells))

    def worth(own):
        mixed = background.copy()
        mixed[list(own)] = cells[list(own), None]
        found = model.predictor.target.predicted(model.predictor.outputs(mixed))
        return found.reshape(len(found), -1)[:, column].mean()

    return [
        sum(
            (worth((*others, player)) - worth(others))
            / len(cells)
            / math.comb(len(cells) - 1, size)
            for size in players
            for others in combinations([each for each in players if each != player], size)
        )
        for player in players
    ]


@pytest.mark.parametrize("target", ["price", "grade"])
def test_why_gives_exact_shapley_values_that_add_up(trained, target):
    model = tt.load(trained("auto", target).to_bytes())
    row = {"size": 2.5, "colour": "red", "day": "2020-02-01"}
    why = model.why(row)
    cells = np.array([each.read([row[each.name]])[0][0] for each in model.inputs])
    column = model.classes.index(model.predict(row)) if model.classes else 0
    assert [why[name] for name in row] == pytest.approx(exact_shapley(model, cells, column))
    expected = model.probabilities(row)[why.label] if model.classes else model.predict(row)
    assert why.base + sum(why.values()) == pytest.approx(expected) == why.prediction


def test_sampled_orders_come_near_the_exact_values_and_still_add_up(monkeypatch):
    table = hard._inputs(np.random.default_rng(0), 300, 7)
    table["y"] = table.x0 * table.x1 * table.x2 + 2 * table.x3
    model = tt.train(table, "y", model=tt.Network(epochs=30, learning_rate=0.02))
    why = model.why(table[:20])
    assert why.base + sum(why.values()) == pytest.approx(model.predict(table[:20]))
    assert model.why(dict(table.iloc[3])) == pytest.approx(why.row(3))
    monkeypatch.setattr(shapley, "_MOST_COALITIONS", 10**6)
    sampled, exact = (np.array([*each.values()]) for each in (why, model.why(table[:20])))
    assert 0 < np.abs(sampled - exact).mean() < 0.1 * np.abs(exact).mean()


def test_a_line_s_contributions_are_its_terms_from_the_mean():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(301, 120))).add_prefix("x")
    model = tt.train(table.assign(y=3 * table.x5 + table.sum(axis=1) / 10), "y", model="linear")
    why = model.why(dict(table.iloc[0]))
    assert why["x5"] == pytest.approx(3.1 * (table.x5[0] - table.x5.mean()))
    assert why.base + sum(why.values()) == pytest.approx(why.prediction)
    assert "other columns" in why


def test_the_background_holds_nobody_s_row():
    table = hard.numbers(np.random.default_rng(0), 12)[0]
    background = tt.train(table, "y", model="linear").background.cells
    assert not np.isin(background, table.to_numpy()).any()


def test_importance_and_curves_are_kept_in_the_file(trained):
    model = trained("auto")
    opened = tt.load(model.to_bytes())
    assert [*opened.importance.items()] == [*model.importance.items()]
    assert [each.name for each in opened.curves] == [*model.importance] == ["size", "colour", "day"]


def test_a_first_version_file_says_what_it_cannot_do():
    model = tt.load(VERSION_1)
    with pytest.raises(tt.TabtrainError, match="too old"):
        model.why(dict.fromkeys(each.name for each in model.inputs))


def test_evaluate_scores_a_new_table(job):
    found = job.model.evaluate(NEW.rename(columns={"y": "Y"}))
    chances = job.model.probabilities(NEW)
    assert found.scores.model.log_loss == pytest.approx(metrics.log_loss(NEW.y, chances))
    assert found.shifts == ()
    assert "this table's 20,000 rows" in found.headline
    assert "in line with the AUC" in found.headline


def test_evaluate_names_the_inputs_that_shifted(shop):
    model = tt.train(shop(300), "price", model="linear", drop="grade")
    new = pd.DataFrame(shop(300, seed=1))
    assert model.evaluate(new).shifts == ()
    new["size"] += 5
    new.loc[:100, "colour"] = "pink"
    found = model.evaluate(new)
    assert [each.name for each in found.shifts] == ["size", "colour"]
    assert "34% of the rows are empty or new, against 0% in training" in found.shifts[1].sentence
    assert "clearly worse than" in found.headline


def test_evaluate_counts_the_rows_that_it_cannot_score(job):
    new = NEW[:50].assign(y=[None, None, "unsure", *NEW.y[3:50]])
    found = job.model.evaluate(new)
    assert (found.scores.rows, found.notes) == (47, ("Skipped 2 rows with no 'y'.",))
    assert "leaves out 1 row whose" in found.headline
    with pytest.raises(tt.TabtrainError, match="true values in a column 'y'"):
        job.model.evaluate(new.drop(columns="y"))


def test_a_threshold_does_not_bind_the_baseline(job):
    scores = job.model.with_threshold(0.01).evaluate(NEW).scores
    assert scores.baselines["commonest"].accuracy == pytest.approx((NEW.y == "ok").mean())
