"""Predictions and ranges beyond the data, under uneven noise, and on long tails."""

import numpy as np
import pandas as pd
import pytest

import tabtrain as tt


def covered(model, rows):
    low, high = model.ranges(rows).T
    return (low <= rows["y"]) & (rows["y"] <= high)


def drawn(truth, low, high, rows=250, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.uniform(low, high, rows), random.normal(size=rows)
    return pd.DataFrame({"x": x, "z": z, "y": truth(x, z) + random.normal(size=rows)})


def test_a_straight_input_extrapolates_beside_a_curved_one():
    def truth(x, z):
        return 2 * x + 5 * np.cos(2 * z)

    model, beyond = tt.train(drawn(truth, 0, 10), "y"), drawn(truth, 15, 25, seed=1)
    assert model.kind != "linear"
    assert np.abs(model.predict(beyond) - beyond.y).mean() < 2.5
    assert covered(model, beyond).mean() > 0.8


@pytest.mark.parametrize("kind", ["auto", "linear", "network"])
def test_a_range_widens_with_the_distance_beyond_the_data(kind):
    model = tt.train(drawn(lambda x, z: 3 * x - 50, 0, 10, 80), "y", model=kind)
    for xs in ([5, 12, 20, 60], [5, -2, -10, -50]):
        widths = np.diff(model.ranges({"x": xs, "z": [0] * 4}))[:, 0]
        assert (np.diff(widths) > 0).all()
        assert widths[-1] > 1.5 * widths[0]


@pytest.mark.parametrize("truth", [lambda x, z: x * x, lambda x, z: x * z], ids=["bend", "product"])
def test_a_range_holds_where_the_model_cannot_follow(truth):
    model = tt.train(drawn(truth, 0, 10), "y")
    assert covered(model, drawn(truth, 12, 18, seed=1)).mean() > 0.75


def test_a_random_walk_stays_in_range_after_the_last_date():
    shares = []
    for seed in range(3):
        steps = np.random.default_rng(seed).normal(size=250)
        walk = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=250), "y": steps.cumsum()})
        model = tt.train(walk[:200], "y", split_by="day")
        shares.append(covered(model, walk[200:]).mean())
        assert np.diff(model.ranges(walk[-1:]))[0, 0] < 12 * 50**0.5
    assert np.mean(shares) > 0.75


@pytest.mark.parametrize("kind", ["auto", "linear"])
def test_a_range_follows_the_noise_of_the_rows_own_group(kind):
    def table(rows, seed):
        random = np.random.default_rng(seed)
        x, wild = random.normal(size=rows), random.random(rows) < 0.2
        y = 2 * x + random.normal(size=rows) * np.where(wild, 10, 1)
        return pd.DataFrame({"x": x, "g": np.where(wild, "wild", "calm"), "y": y})

    model = tt.load(tt.train(table(400, 0), "y", model=kind).to_bytes())
    fresh = table(3000, 1)
    shares = covered(model, fresh).groupby(fresh.g).mean()
    assert shares.between(0.75, 0.97).all()


def test_a_range_below_the_floor_still_has_a_width():
    table = drawn(lambda x, z: 10 * x - 30, 0, 10, 120)
    table["y"] = table.y.clip(lower=0)
    model = tt.train(table, "y", model=tt.Network(layers=(), epochs=200, learning_rate=0.05))
    row = {"x": -3, "z": 0}
    low, high = model.ranges(row)
    assert model.predict(row) == low == 0
    assert high > 1


def power_law(rows, seed):
    random = np.random.default_rng(seed)
    mass = np.exp(random.normal(0, 3, rows))
    return pd.DataFrame({"mass": mass, "y": 0.01 * mass**0.75 * random.lognormal(0, 0.4, rows)})


def test_a_long_tail_is_learned_alike_in_any_unit():
    table, fresh = power_law(70, 0), power_law(500, 1)
    model, scaled = (tt.train(each, "y", seed=3) for each in (table, table * [1e-3, 1e6]))
    predicted = tt.load(model.to_bytes()).predict(fresh)
    assert (np.abs(np.log(predicted / fresh.y)) < np.log(2)).mean() > 0.8
    assert scaled.predict(fresh * [1e-3, 1e6]) == pytest.approx(predicted * 1e6, rel=1e-2)
    assert any("logarithm" in note for note in model.notes)
    assert tt.train(fresh, "y").coefficients == pytest.approx({"ln(mass)": 0.75}, abs=0.05)


def test_a_logarithm_still_predicts_the_mean():
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    table = {"x": x, "y": np.exp(x + random.normal(0, 0.8, 600))}
    model = tt.train(table, "y")
    assert model.predictor.target.log
    assert model.predict({"x": 0}) == pytest.approx(np.exp(0.8**2 / 2), rel=0.15)


def test_a_long_tailed_sum_keeps_its_own_scale():
    random = np.random.default_rng(0)
    a, b = random.lognormal(size=(2, 200))
    model = tt.train({"a": a, "b": b, "y": 5 + 3 * a + b + random.normal(0, 0.3, 200)}, "y", seed=1)
    assert model.coefficients == pytest.approx({"a": 3, "b": 1}, abs=0.1)
