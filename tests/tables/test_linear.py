import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

import tabtrain as tt

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"


def linear(table, **options):
    return tt.train(table, "y", model="linear", test_fraction=0, **options)


@pytest.mark.parametrize("name", ["Norris", "Longley"])
def test_nist_certified_values(name):
    if not REFERENCE.is_dir():
        pytest.skip("NIST's reference files are not beside the checkout")
    head, _, body = (REFERENCE / f"{name}.dat").read_text().rpartition("Data:")
    names, *rows = (line.split() for line in body.splitlines() if line.strip())
    model = linear(dict(zip(names, np.array(rows, float).T, strict=True)))
    certified = [float(each) for each in re.findall(r"^\s+B\d\s+(\S+)", head, re.M)]
    assert [model.intercept, *model.coefficients.values()] == pytest.approx(certified, rel=1e-10)


def test_an_ill_conditioned_polynomial_keeps_its_digits():
    powers = {f"x^{n}": np.arange(21.0) ** n for n in range(1, 6)}
    model = linear(powers | {"y": 1 + sum(powers.values())})
    assert [model.intercept, *model.coefficients.values()] == pytest.approx([1] * 6, rel=1e-8)


def test_the_formula_gives_the_predictions(trained):
    model = trained("linear")
    terms = model.coefficients
    day = 18_267  # Monday 2020-01-06, and Monday is the reference
    row = {"size": 3, "colour": "red", "day": "2020-01-06"}
    base = model.intercept + terms["colour=red"] + day * terms["day"]
    assert model.predict(row) == pytest.approx(base + 3 * terms["size"])
    assert model.predict(row | {"size": ""}) == pytest.approx(base + terms["size (empty)"])
    tuesday = model.predict(row | {"day": "2020-01-07"}) - model.predict(row)
    assert tuesday == pytest.approx(terms["day"] + terms["day (weekday)=Tuesday"])


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_is_the_maximum_likelihood_fit(classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 2)) * [1, 30] + [0, 100]
    y = np.digitize(x[:, 0] + x[:, 1] / 50 + random.logistic(size=400), [1.5, 3][: classes - 1])
    table = {"a": x[:, 0], "b": x[:, 1], "y": y}
    reference = LogisticRegression(C=1e12, solver="newton-cg", tol=1e-10).fit(x, y)
    model = linear(table)
    assert model.probabilities(table) == pytest.approx(reference.predict_proba(x), abs=1e-6)
    if classes == 2:
        assert list(model.coefficients.values()) == pytest.approx(reference.coef_[0], rel=1e-5)


def test_separable_classes_get_finite_coefficients_and_a_note():
    model = linear({"x": range(20), "y": ["no"] * 10 + ["yes"] * 10})
    assert 0 < model.coefficients["x"] < 2
    assert "penalty" in model.notes[0]


def test_a_wide_table_is_solved_too():
    x = np.random.default_rng(0).normal(size=(340, 700))
    model = linear({f"x{n}": each for n, each in enumerate(x)} | {"y": 3 * x[0] - x[339] + 7})
    found = [model.intercept, *(model.coefficients[name] for name in ("x0", "x1", "x339"))]
    assert found == pytest.approx([7, 3, 0, -1], abs=1e-7)


def test_a_copied_column_shares_its_coefficient():
    model = linear({"a": range(9), "b": range(9), "y": range(0, 36, 4)})
    assert model.coefficients == pytest.approx({"a": 2, "b": 2})


def test_levels_beyond_the_limit_are_pooled_with_a_note():
    codes = [*range(1100), 1099]
    model = linear({"c": [f"k{n:04}" for n in codes], "y": [n / 7 for n in codes]}, keep="c")
    assert len(model.coefficients) == 1000
    assert "c=k1099" in model.coefficients
    assert model.notes[-1] == "Only the 1,000 commonest category levels have a weight of their own."


def test_coefficient_intervals_are_the_textbook_s():
    random = np.random.default_rng(0)
    x = random.normal(50, 9, 30)
    y = 2 * x + random.normal(0, 5, 30)
    line = stats.linregress(x, y)
    expected = stats.t.interval(0.95, 28, line.slope, line.stderr)
    model = tt.load(linear({"x": x, "y": y}).to_bytes())
    assert model.coefficient_intervals["x"] == pytest.approx(expected, rel=1e-4)


def test_the_interval_of_a_log_odds_ratio():
    counts = np.array([60, 40, 30, 70])
    table = {"x": np.repeat([0, 0, 1, 1], counts), "y": np.repeat([*"abab"], counts)}
    low, high = linear(table).coefficient_intervals["x"]
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt((1 / counts).sum()), rel=0.01)


def test_copies_do_not_narrow_a_coefficient_s_interval():
    x, y = np.random.default_rng(0).normal(size=(2, 80))
    once, often = (linear({"x": x.repeat(n), "y": y.repeat(n)}) for n in (1, 4))
    widths = [np.ptp(each.coefficient_intervals["x"]) for each in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.2)
