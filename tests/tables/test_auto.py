import numpy as np
import pytest

import tabtrain as tt

ROWS = np.arange(1, 21)
WOBBLE = np.sin(ROWS * 2.0)


def test_a_line_is_found_exactly_and_extrapolates():
    model = tt.train({"x": range(1, 25), "y": range(3, 27)}, "y")
    assert model.predict({"x": [-10, 1000]}) == pytest.approx([-8, 1002], abs=1e-9)
    assert (model.kind, model.intercept) == ("linear", pytest.approx(2))


def test_a_noisy_line_extrapolates():
    model = tt.train({"x": ROWS, "y": 2 * ROWS + 3 + WOBBLE}, "y")
    assert model.predict({"x": 100}) == pytest.approx(203, rel=0.03)


@pytest.mark.parametrize(("target", "metric"), [("price", "rmse"), ("grade", "log_loss")])
def test_it_beats_a_linear_model_on_a_curve(shop, target, metric):
    scores = tt.train(shop(200), target, inputs=["size", "colour", "day"]).scores
    assert getattr(scores.model, metric) < 0.7 * getattr(scores.baselines["linear"], metric)


@pytest.mark.parametrize("kind", ["auto", "linear", "network"])
@pytest.mark.parametrize(
    "table",
    [
        {"x": 1e9 + ROWS, "flat": [1] * 20, "y": 1e9 + WOBBLE},
        {"x": [*ROWS[1:], 1e300], "z": WOBBLE * 1e-300, "y": [1e100, *WOBBLE[1:]]},
        {"x": [-1.7e308, 1.7e308] * 10, "y": WOBBLE},
        {"x": ROWS, "y": ["a"] * 10 + ["b"] * 9 + ["once"]},
        {"x": [1, *[None] * 19], "c": ["k", *[None] * 19], "y": WOBBLE},
        {"x": [1, 2], "y": [3, 5]},
        {"x": [1, 2, 3], "y": ["a", "b", "a"]},
    ],
    ids=["near 1e9", "outliers", "extremes", "lone class", "nearly empty", "2 rows", "3 rows"],
)
def test_defaults_never_end_in_nan(table, kind):
    # Loading checks that every stored number is finite.
    model = tt.load(tt.train(table, "y", model=kind).to_bytes())
    assert np.isfinite(model.probabilities(table) if model.classes else model.predict(table)).all()


def test_one_wild_target_does_not_spoil_the_rest():
    x = np.linspace(0, 6, 100)
    table = {"x": x, "y": np.where(np.arange(100) == 50, 1e9, np.sin(x))}
    model = tt.train(table, "y", test_fraction=0)
    assert np.median(abs(model.predict(table) - np.sin(x))) < 0.3
    assert "extreme" in model.notes[0]


def test_many_levels_are_learned_without_showing_their_own_targets():
    random = np.random.default_rng(0)
    level, effect = random.integers(0, 200, 1200), random.normal(size=200)
    table = {"shop": [f"s{n}" for n in level], "y": effect[level] + random.normal(0, 0.5, 1200)}
    scores = tt.train(table, "y").scores
    assert scores.model.rmse < 0.65
    assert scores.coverage > 0.85


@pytest.mark.parametrize("target", ["price", "grade"])
def test_trees_are_a_model_of_their_own(trained, target):
    model = tt.load(trained("trees", target).to_bytes())
    ours, line = model.scores.model, model.scores.baselines["linear"]
    assert model.kind == "trees"
    assert (ours.rmse or ours.log_loss) < 0.9 * (line.rmse or line.log_loss)


def test_trees_say_when_there_are_too_few_rows():
    with pytest.raises(tt.TabtrainError, match="at least 10"):
        tt.train({"x": ROWS[:6], "y": WOBBLE[:6]}, "y", model="trees")


def wide(rows, seed, signal):
    random = np.random.default_rng(seed)
    x = random.normal(size=(600, rows)).round(2)
    y = signal * (np.abs(x[7]) * 2 + x[300] - (x[599] > 0)) + random.normal(0, 0.2, rows)
    return {f"x{at}": each for at, each in enumerate(x)} | {"y": y}


def test_a_few_columns_are_found_among_many():
    model, fresh = tt.train(wide(400, 0, 1), "y"), wide(500, 1, 1)
    assert np.std(model.predict(fresh) - fresh["y"]) < 0.4 * fresh["y"].std()


def test_many_columns_of_noise_do_not_flatter_the_score():
    assert tt.train(wide(80, 0, 0), "y").scores.model.r2 < 0.05
