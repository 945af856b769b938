import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import tabtrain as tt

RANDOM = np.random.default_rng(0)
ROWS = 500
A, B, C = RANDOM.integers(10, 90, (3, ROWS)).astype(float)
NOISE, OTHER = RANDOM.normal(size=(2, ROWS)).round(4)
PRICE = np.exp(12 + NOISE / 2).round()
YES = np.where(NOISE > 0.3, "yes", "no")


def leak_of(columns, **options):
    return tt.train({"other": OTHER, **columns}, "y", model="linear", **options).leak


def with_typos(values, typos):
    values = values.copy()
    values[[7, 100, 333][: len(typos)]] = typos
    return values


@pytest.mark.parametrize(
    ("columns", "finding"),
    [
        (
            {"a": A * 1000, "b": B * 100, "c": C // 9, "y": A * 1000 + B * 100 + C // 9},
            "a + b + c.",
        ),
        ({"a": A, "b": B, "y": ((A + 2 * B) / 3).round()}, "y = a / 3 + 0.667 × b, to within"),
        ({"a": (PRICE / 1000).round(), "y": PRICE}, "y = 1000 × a, to within 500."),
        ({"a": A, "b": B, "y": with_typos(A + B, [0, 9000])}, "y = a + b, in all but 2 rows."),
        ({"a": with_typos(A, [5500]), "b": B, "y": A - B}, "y = a - b, in all but 1 row."),
        ({"a": A, "b": B, "y": (A / B).round(2)}, "y = a / b, to within 0.005."),
        ({"a": np.log(PRICE).round(2), "y": PRICE}, "y rises in step with a."),
        ({"a": with_typos(1e9 / PRICE, [1, 1e7]), "y": PRICE}, "falls in step with a in nearly"),
        ({"a": A, "b": B, "y": np.where(A + B >= 100, "pass", "fail")}, "a + b decides y."),
        ({"a": A, "b": B, "y": 0.3 * A + 0.7 * B > 50}, "a weighted sum of a and b decides y."),
        ({"a": NOISE.round(1), "y": NOISE > 0.23}, "a alone decides y."),
        (
            {"a": with_typos(YES, np.where(YES[[7, 100]] == "no", "yes", "no")), "y": YES},
            "a alone decides y in nearly",
        ),
        ({"a": np.where(YES == "yes", A, np.nan), "y": YES}, "whether a is empty alone decides"),
        ({"a": np.where(YES == "yes", A, 0), "y": YES}, "whether a is 0 alone decides y."),
        ({"a": YES, "y": NOISE}, "a is a band of y itself."),
        ({"a": np.digitize(NOISE, [-1, 0, 0.5, 1]), "y": PRICE}, "a is a band of y itself."),
    ],
)
def test_a_leak_is_caught_and_put_truly(columns, finding):
    leak = leak_of(columns)
    assert leak.columns == tuple(name for name in columns if name != "y")
    assert finding in leak.sentence


@pytest.mark.parametrize(
    "columns",
    [
        {"a": A, "b": B, "y": 3 * A + B + NOISE},
        {"a": A, "y": np.exp(A / 20) * (1 + NOISE / 20)},
        {"a": A // 20, "y": 10 * (A // 20) + NOISE},
        {"a": 2 ** (A // 10), "y": (1 + NOISE / 12) / (1 + 100 / 2 ** (A // 10))},
        {"a": A + NOISE, "y": A > 50},
        {"a": A + 200 * (YES == "yes"), "y": YES},
        {"a": YES, "y": A + 200 * (YES == "yes")},
        {"a": A, "b": B, "y": A + B + 4 * NOISE > 100},
        {"a": (np.datetime64("2020-01-01") + np.arange(ROWS)).astype(str), "y": A.cumsum()},
    ],
)
def test_an_easy_honest_table_is_spared(columns):
    assert leak_of(columns) is None


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine])
def test_kinds_that_nature_keeps_apart_are_spared(load):
    table = load(as_frame=True).frame
    for without in (None, 0, 1, 2):
        some = table[table.target != without]
        assert tt.train(some, "target", model="linear").leak is None


def test_a_formula_is_checked_on_every_row():
    a, b = RANDOM.integers(1, 1000, (2, 5000))
    y = a + b + 50 * (np.arange(5000) % 6 == 1)  # a sample of every sixth row would not see these
    assert tt.train(pd.DataFrame({"a": a, "b": b, "y": y}), "y", model="linear").leak is None


def test_the_warning_stays_with_the_model_s_score():
    table = {"a": A, "b": B, "y": A + B}
    model = tt.load(tt.train(table, "y").to_bytes())
    for said in (model.headline, repr(model), model.evaluate(table).headline):
        assert "give the answer away: y = a + b." in said
