import numpy as np
import pytest

import tabtrain as tt
from tabtrain.steps import finish
from tabtrain.tables.explaining import explain
from tabtrain.tables.reading import table_from_columns

A, B, C, NOISE = np.random.default_rng(0).uniform(1, 9, (4, 200))


def explained(columns, target="y"):
    table = table_from_columns(columns) if isinstance(columns, dict) else columns
    job = tt.Job(table, tt.Recipe(target, "linear"))
    finish(job.run())
    return finish(explain(job))


def test_importance_and_curves_follow_the_formula():
    kind = np.where(B > 5, "big", "small")
    found = explained({"c": C, "kind": kind, "a": A, "y": 3 * A + 4 * (B > 5) + NOISE / 10})
    assert [each.name for each in found.importance] == ["a", "kind", "c"]
    assert found.importance[2].increase == pytest.approx(0, abs=0.02)
    slope, levels, _ = found.curves
    assert np.diff(slope.predictions) / np.diff(slope.values) == pytest.approx(3, abs=0.05)
    assert levels.labels == ("big", "small")
    assert np.diff(levels.predictions) == pytest.approx(-4, abs=0.1)
    assert found.leak is None


def test_the_column_that_matters_is_found_among_many():
    many = np.random.default_rng(1).normal(size=(130, 400))
    found = explained(
        {f"x{n}": each for n, each in enumerate(many)} | {"y": many[77] + many[5] / 2}
    )
    assert [each.name for each in found.importance[:2]] == ["x77", "x5"]


@pytest.mark.parametrize(
    ("y", "columns", "finding"),
    [
        (A + C, ("a", "c"), "y = a + c."),
        (1.8 * B + 32, ("b",), "y = 1.8 × b + 32."),
        (A * C, ("a", "c"), "y = a × c."),
        (np.where(B > 6, "yes", "no"), ("b",), "b alone decides y."),
    ],
)
def test_leaks_are_named(y, columns, finding):
    leak = explained({"a": A, "b": B, "c": C, "y": y}).leak
    assert leak.columns == columns
    assert finding in leak.sentence


def test_a_renamed_target_is_a_leak():
    code = np.digitize(A, [3, 6])
    columns = {"b": B, "tag": np.array(["p", "q", "r"])[code], "y": np.array(["z", "x", "w"])[code]}
    assert explained(columns).leak.columns == ("tag",)


@pytest.mark.parametrize(("name", "target"), [("iris", "species"), ("fires", "area")])
def test_honest_tables_have_no_leak(name, target):
    assert explained(tt.datasets.load(name), target).leak is None
