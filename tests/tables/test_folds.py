"""No scored row's target reaches its own prediction, and the kept model learns from every row."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.steps import finish
from tabtrain.tables.job import Job
from tabtrain.tables.opening import open_with

ROWS = 160
WORDS = ["late", "broken", "great", "cheap", "slow", "kind", "loud", "clean"]
SPLITS = {
    "random": {"split_as": "random"},
    "group": {"split_by": "customer", "split_as": "group"},
    "time": {"split_by": "day", "split_as": "time"},
}


def every_kind_of_column(rows=ROWS):
    """With a long-tailed number, a trend, many levels, and text."""
    random = np.random.default_rng(0)
    shop, words = random.integers(0, 35, rows), random.integers(0, len(WORDS), (rows, 9))
    size, day = np.exp(random.normal(0, 1, rows)), np.arange(rows)
    signal = np.log(size) + np.sin(shop) + day / 80 + (words == 0).sum(axis=1) / 2
    return pd.DataFrame(
        {
            "size": size.round(3),
            "shop": [f"s{each}" for each in shop],
            "customer": [f"c{each}" for each in random.integers(0, 40, rows)],
            "day": np.datetime64("2024-01-01") + day,
            "remark": [" ".join(WORDS[at] for at in each) for each in words],
            "y": np.exp(signal + random.normal(0, 0.3, rows)).round(2),
        }
    )


def finished(frame, path, **options):
    frame.to_csv(path, index=False)
    job = Job(*open_with(path, tt.Recipe, "y", options))
    finish(job.run())
    return job


def assert_blind(frame, path, change, **options):
    """`change` gives other targets to the rows of the first fold."""
    first = finished(frame, path, **options)
    plan = first.plan
    rows = plan.hold_out()[1] if plan.sets_test_rows_apart else plan.folds()[0][1]
    other = frame.copy()
    other.loc[rows, "y"] = change(frame.y[rows].to_numpy())
    second = finished(other, path, **options)
    assert any(each.vocabulary for each in first.model.inputs)
    assert second.held_out.rows.tolist() == first.held_out.rows.tolist()
    is_changed = np.isin(first.held_out.rows, rows)
    before, after = (
        each.predictions.probabilities if each.model.classes else each.predictions.values
        for each in (first, second)
    )
    assert before[is_changed].tolist() == after[is_changed].tolist()
    if not is_changed.all():  # the other folds did learn from them
        assert before[~is_changed].tolist() != after[~is_changed].tolist()


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("model", ["auto", "trees", "linear", "network", "mean"])
def test_a_test_rows_number_does_not_reach_its_prediction(tmp_path, model, split):
    frame, path = every_kind_of_column(), tmp_path / "table.csv"
    assert_blind(frame, path, lambda y: 500 - 3 * y[::-1], model=model, **SPLITS[split])


@pytest.mark.parametrize("model", ["auto", "linear", "network"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_test_rows_class_does_not_reach_its_prediction(tmp_path, model, classes):
    # By time, because other folds are drawn so as to share the classes out.
    frame = every_kind_of_column()
    frame["y"] = pd.qcut(frame.y, classes, ["low", "middle", "high"][:classes]).astype(str)
    path = tmp_path / "table.csv"
    assert_blind(frame, path, lambda y: np.full(len(y), "low"), model=model, **SPLITS["time"])


def test_rows_set_apart_do_not_reach_their_predictions(tmp_path):
    frame, path = every_kind_of_column(), tmp_path / "table.csv"
    assert_blind(frame, path, lambda y: y[::-1] * 9, test_fraction=0.25, split_as="random")


def test_words_that_only_the_test_rows_use_earn_nothing():
    random, rows = np.random.default_rng(0), 6400
    is_spam, is_late = random.random(rows) < 0.5, np.arange(rows) >= 0.8 * rows
    telling = np.array([["hello", "prize"], ["thanks", "winner"]])[is_late * 1, is_spam * 1]
    filler = np.array(WORDS)[random.integers(0, len(WORDS), (rows, 8))]
    table = {
        "day": np.datetime64("2005-01-01") + np.arange(rows),
        "message": [
            " ".join([word, *others]) for word, others in zip(telling, filler, strict=True)
        ],
        "y": np.where(is_spam, "spam", "ham"),
    }
    model = tt.train(table, "y", model="linear", split_by="day")
    assert model.scores.model.accuracy < 0.56
    assert model.predict({"day": "2023-01-01", "message": "winner late slow"}) == "spam"


@pytest.mark.parametrize("model", ["auto", "linear", "mean"])
def test_trials_of_noise_do_no_better_than_a_constant(model):
    random = np.random.default_rng(0)
    shops = [f"s{n}" for n in random.integers(0, 40, 120)]
    table = {"shop": shops, "x": random.normal(size=120), "y": random.normal(size=120)}
    trained = tt.train(table, "y", model=model, split_as="random")
    assert (trained.scores.model.r2 < 0.02, trained.training_rows) == (True, 120)


def test_the_kept_model_also_learns_the_rows_that_no_fold_fitted():
    x, z = np.linspace(0, 10, 400), np.random.default_rng(2).normal(size=400)
    table = {"x": x, "z": z, "y": 5 * np.cos(2 * z) - 3 * (x > 9)}
    job = Job(*open_with(table, tt.Recipe, "y", {"split_by": "x", "split_as": "time"}))
    model, truth = finish(job.run()), table["y"][-30:]
    assert abs(np.mean(model.predict(table)[-30:] - truth)) < 1
    assert abs(np.mean(job.predictions.values[-30:] - truth)) > 1.5
