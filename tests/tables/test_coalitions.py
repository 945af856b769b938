"""Contributions come from mixtures of rows that are never built. Here they are."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt
from tabtrain.tables.inspection import shapley
from tabtrain.tables.inspection.coalitions import Coalitions

ROWS = 150  # more than a tree has leaves


def built(mixtures, predictor, cells):
    yield 0.0
    own, others = mixtures.own[mixtures.players], mixtures.background[:, mixtures.donors]
    return np.array([predictor.outputs(np.where(own, row[:, None], others)) for row in cells.T])


def values(why):
    return np.array([*why.values()])


@pytest.fixture(scope="module")
def table(shop):
    table, random = pd.DataFrame(shop(ROWS)), np.random.default_rng(0)
    words = ["cheap plain old", "fine sturdy new", "rare golden grand"]
    kinds = table.grade.map({"low": 0, "mid": 1, "top": 2})
    return table.assign(
        note=[f"{words[kind]} item number {at} of the shop" for at, kind in enumerate(kinds)],
        weight=np.exp(random.normal(0, 2, ROWS) + kinds).round(3),
        noise=random.normal(size=ROWS).round(3),
        cost=np.exp(table.price / 2).round(2),
    )


@pytest.fixture(
    scope="module",
    params=[("auto", "grade"), ("auto", "cost"), (tt.Network(epochs=5), "price")],
    ids=["classes", "logarithm", "network"],
)
def model(request, table):
    kind, target = request.param
    inputs = ["size", "colour", "day", "note", "weight", "noise"]
    return tt.train(table, target, model=kind, inputs=inputs)


def test_they_are_those_of_the_built_mixtures_and_add_up(model, table, monkeypatch):
    rows = table.to_dict("records")[:70]
    rows[0] = dict.fromkeys(rows[0])
    rows[1] = rows[0] | {"size": 3.0}
    rows[2] |= {"colour": "mauve", "day": None}
    rows[3] |= {"noise": 1e60}  # beyond float32
    why = model.why(rows)
    assert why.base + sum(why.values()) == pytest.approx(why.prediction, rel=1e-11, abs=1e-11)
    monkeypatch.setattr(Coalitions, "outputs", built)
    expected = values(model.why(rows, workers=1))
    assert (np.abs(values(why) - expected) <= 1e-4 * np.abs(expected).max(axis=0)).all()


def test_they_do_not_depend_on_the_other_rows_or_on_blocks(model, table, monkeypatch):
    together = values(model.why(table))
    assert values(model.why(table[7:9])) == pytest.approx(together[:, 7:9], rel=1e-9)
    monkeypatch.setattr(shapley, "_ROWS_AT_ONCE", 40)
    monkeypatch.setattr(shapley, "_SHARE_OF_COST", 1e6)
    alone = values(model.why(table, workers=1))
    assert alone == pytest.approx(together, rel=1e-9)
    assert np.array_equal(values(model.why(table, workers=2)), alone)
