import re

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import tabtrain as tt
from tabtrain.protocol.panels import Dots
from tabtrain.trees import BoostedTrees, DecisionTree
from tests.engine.support import Driver, printed_by, setup_for

VIEWS = ("plane", "tree", "errors", "code")


def opened(query):
    return Driver(f"#/trees?{query}", VIEWS)


@pytest.mark.parametrize("splits", [1, 4, 7])
def test_the_tree_is_scikit_learn_s(splits):
    (x, y), (new, _) = tt.datasets.toy("circle", 900, 0.4, seed=splits)
    tree = DecisionTree(x, y)
    assert all(tree.grow() for _ in range(splits))
    theirs = DecisionTreeClassifier(max_leaf_nodes=splits + 1, random_state=0).fit(x, y)
    np.testing.assert_allclose(tree.predict(new), theirs.predict_proba(new)[:, 1])


def test_a_tree_stops_when_no_split_is_left():
    tree = DecisionTree([[0, 0], [0, 0], [1, 0]], [0, 1, 1])
    assert [tree.grow(), tree.grow()] == [True, False]
    assert tree.predict([[0, 0], [1, 5]]).tolist() == [0.5, 1]


@pytest.mark.parametrize("kind", [DecisionTree, BoostedTrees])
@pytest.mark.parametrize(("x", "y"), [([[0], [1]], [0, 2]), ([[0], [np.nan]], [0, 1]), ([], [])])
def test_other_classes_and_gaps_are_refused(kind, x, y):
    with pytest.raises(tt.TabtrainError, match="Expected"):
        kind(x, y)


def test_the_diagram_s_tree_is_what_boosting_last_added():
    (x, y), _ = tt.datasets.toy("circle", 200, 0.3)
    model = BoostedTrees(x, y, depth=3)
    for _ in range(3):
        before = model.predict(x)
        model.grow()
        odds = model.predict(x) / (1 - model.predict(x)) * (1 - before) / before
        np.testing.assert_allclose(np.log(odds), model.root.predict(x), atol=1e-5)


def test_a_full_tree_overfits_and_small_or_boosted_ones_do_not():
    few, full, boosted = (opened(q).train() for q in ("splits=6", "splits=200", "model=boosted"))
    assert full.readouts["train-error"] == 0
    assert full.last.progress == 1
    better = max(each.readouts["test-error"] for each in (few, boosted))
    assert full.readouts["test-error"] > better + 0.03  # or a class could not see the price
    assert ["overfit" in each.last.status for each in (few, full, boosted)] == [False, True, False]
    assert "overfit" in opened("model=boosted&trees=200&depth=6").train().last.status


def test_a_rise_that_may_be_luck_is_not_called_overfitting():
    assert "overfit" not in opened("model=boosted&trees=200&depth=6&noise=0.45").train().last.status


def test_boosting_shrinks_the_residuals():
    def area(driver):
        marks = [each for each in driver.panels["plane"].marks if isinstance(each, Dots)]
        return sum(len(each.x) * each.radius**2 for each in marks if not each.hollow)

    driver = opened("model=boosted")
    assert area(driver) > 1.5 * area(driver.train())


@pytest.mark.parametrize(
    "query", ["splits=9&seed=4", "model=boosted&data=xor&depth=3&points=1,1,0", "share=100"]
)
def test_the_code_prints_the_page_s_errors(query):
    driver = opened(query).train()
    printed = re.findall(r"error (\S+)", printed_by(driver.panels["code"].text))
    assert printed == [f"{v:.1%}" for name, v in driver.readouts.items() if "error" in name]


@pytest.mark.parametrize("model", ["tree", "boosted"])
def test_painting_keeps_the_steps_that_were_taken(model):
    query = f"model={model}&data=paint&share=100&points="
    assert "nothing to learn" in opened(query).last.status
    assert "of one class" in opened(f"{query}1,1,1;0,0,1").train().last.status
    driver = opened(f"{query}-1,0,0;1,0,1;2,0,0").control("step").work()
    driver.open(setup_for(f"#/trees?{query}-1,0,0;1,0,1;2,0,0;2,1,0"), fresh=False)
    assert driver.readouts["epoch"] == 1
    assert driver.panels["plane"].summary.startswith("4 training points")


def test_one_wrong_point_is_not_called_none():
    assert "0.3% of the test points" in opened("data=blobs&noise=0").train().last.status
