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


def test_scikit_learn_is_optional():
    code = """import sys
sys.modules["sklearn"] = None
import tabtrain as tt
tt.train({"x": range(9), "y": range(9)}, "y", model="linear")
import tabtrain.estimators"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith("pip install scikit-learn\n")
