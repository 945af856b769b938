import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import tabtrain as tt
from tabtrain.estimators import Classifier, Regressor
from tabtrain.resources import DATA


# The default model takes seven times as long over these, and differs only inside `train`.
@parametrize_with_checks([Regressor("linear"), Classifier("linear")])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_frame_with_gaps_and_categories_needs_no_preparing():
    penguins = pd.read_csv(DATA / "penguins.csv")
    inputs, species = penguins.drop(columns="species"), penguins["species"]
    scores = cross_val_score(make_pipeline(Classifier("linear")), inputs, species, cv=3)
    assert scores.min() > 0.95
    fitted = Classifier(options={"drop": ["island"]}).fit(inputs[::4], species[::4])
    assert "island" not in [each.name for each in fitted.model_.inputs]
    assert fitted.score(inputs, species) > 0.95
    saved = tt.load(fitted.model_.to_bytes())
    assert saved.target == "species"
    assert saved.predict(DATA / "penguins.csv").tolist() == fitted.predict(inputs).tolist()


@pytest.mark.parametrize(
    "classes", [["NA", "a", "A"], [2, 10, 1], ["y", "yes", "no"], ["", "b", " b"]]
)
def test_classes_come_back_as_they_were_given(classes):
    inputs, labels = np.tile(np.eye(3), (10, 1)), classes * 10
    fitted = Classifier("linear").fit(inputs, labels)
    assert fitted.predict(inputs).tolist() == labels
    assert fitted.classes_[fitted.predict_proba(inputs).argmax(axis=1)].tolist() == labels


def test_a_matrix_is_used_whole():
    counting = np.arange(1, 201)[:, None]
    assert Regressor("linear").fit(counting, 2 * counting[:, 0]).predict([[5]]) == pytest.approx(10)


def test_no_number_is_taken_for_a_gap_a_date_or_a_code():
    x = np.r_[np.arange(1.0, 99), -999, -999]
    frame = pd.DataFrame({"id": np.arange(100), "date": 20200101 + x * 7 % 28, "zip": x})
    for inputs in (frame, frame.to_numpy(), frame.astype(object), frame.astype("Int64")):
        fitted = Regressor("linear").fit(inputs, x)
        assert [each.format.kind for each in fitted.model_.inputs] == ["number"] * 3
        assert fitted.model_.training_rows == 100
        assert fitted.predict(inputs) == pytest.approx(x, abs=1e-6)


def test_no_feature_is_left_out_or_splits_the_rows():
    people, draw = np.arange(120) // 4, np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "patient_id": [f"P{each}" for each in people],
            "name": [f"N{each}" for each in range(120)],
            "date": pd.date_range("2020-01-01", periods=120),
        }
    )
    y = draw.normal(size=30)[people] + people
    model = Regressor("linear").fit(frame, y).model_
    assert ([each.name for each in model.inputs], model.split.kind) == ([*frame], "random")
    grouped = Regressor("linear", options={"split_by": "patient_id"}).fit(frame, y).model_
    assert (grouped.split.kind, grouped.inputs[0].name) == ("group", "name")


@pytest.mark.parametrize(
    "levels",
    [
        ["NA", "a", "A", "a ", "-"],
        ["y", "yes", "no", "n", "null"],
        ["7", "07", "007", "8", "9"],
        ["1", "2", "3", "4", "n/a"],
    ],
)
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_every_level_of_a_feature_stays_its_own(levels, dtype):
    frame = pd.DataFrame({"level": pd.Series([*levels, None] * 30, dtype=dtype)})
    y = np.tile([5.0, 1, 9, 3, 7, 0], 30)
    assert Regressor("linear").fit(frame, y).predict(frame[:6]) == pytest.approx(y[:6], abs=0.1)


def test_texts_that_are_all_numbers_or_dates_count_as_those():
    days = pd.date_range("2020-01-01", periods=40).astype(str)
    inputs = np.array([[n / 2 if n % 20 else -999, day, "ab"[n % 2]] for n, day in enumerate(days)])
    model = Regressor("linear").fit(inputs, np.arange(40)).model_
    assert [each.format.kind for each in model.inputs] == ["number", "date", "category"]
    assert model.inputs[0].low == -999


@pytest.mark.parametrize(
    "names", [["y", "Y", " y"], ["y_", "y ", "y_2"], ["a b", "a  b", "A_B"], ["", " ", "x"]]
)
@pytest.mark.parametrize("target", [None, "y", " Y ", "a b", ""])
def test_names_are_no_trouble(names, target):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=names)
    y = pd.Series(frame.to_numpy() @ [1, 2, 3], name=target)
    assert Regressor("linear").fit(frame, y).predict(frame) == pytest.approx(y)


def test_reading_options_still_apply():
    frame = pd.DataFrame({"x": [*range(28), -1, -1], "code": [1, 2, 3] * 10})
    options = {"missing": [-1], "kinds": {"code": "category"}}
    x, code = Regressor("linear", options=options).fit(frame, np.arange(30)).model_.inputs
    assert (x.low, code.levels) == (0, ("1", "2", "3"))


def test_scikit_learn_is_optional():
    code = """import sys
sys.modules["sklearn"] = None
import tabtrain as tt
tt.train({"x": range(9), "y": range(9)}, "y", model="linear")
import tabtrain.estimators"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith("pip install scikit-learn\n")
