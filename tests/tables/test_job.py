import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.steps import finish
from tabtrain.tables.reading import table_from_columns

CALENDAR = {
    "month": ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
    "day": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"],
}
TUTORIAL = tt.Network((20, 10), "relu", "lecun_normal", "sgd", 0.01, epochs=5, batch_size=32)


def test_the_fire_recipe():
    fires = tt.datasets.load("fires")
    job = tt.Job(fires, tt.Recipe("area", TUTORIAL, ordinal=CALENDAR))
    seen = [(fraction, job.training and job.training.batches) for fraction in job.run()]
    assert [fraction for fraction, _ in seen] == sorted(fraction for fraction, _ in seen)
    assert {batches for _, batches in seen} == {None, *range(56)}
    training, model = job.training, job.model
    assert (training.model.widths, training.model.count_params()) == ([12, 20, 10, 1], 481)
    assert (len(training.inputs), len(training.validation[0]), model.scores.rows) == (330, 83, 104)
    assert training.inputs.mean(axis=0) == pytest.approx(0, abs=1e-5)
    assert training.inputs.std(axis=0) == pytest.approx(1, abs=1e-5)
    assert model.scores.losses["validation"] == pytest.approx(
        training.history["val_loss"][-1], 1e-4
    )
    actual = fires["area"].values[job.held_out.rows]
    predicted = model.predict(fires)
    assert predicted.min() >= 0
    assert model.scores.model.mae == pytest.approx(
        abs(predicted[job.held_out.rows] - actual).mean()
    )
    assert model.scores.baselines["zero"].mae == pytest.approx(actual.mean())
    assert model.inputs[2].read(["jan", "Dec"])[0].tolist() == [1, 12]


def test_cross_validation_matches_the_fire_paper():
    fires, weather = tt.datasets.load("fires"), ["temp", "RH", "wind", "rain"]
    for options, error in (
        ({"model": "mean"}, 18.61),
        ({"model": "linear", "log_target": True}, 13.01),
    ):
        runs = tt.cross_validate(fires, "area", repeats=10, inputs=weather, **options).runs
        assert len({run.mae for run in runs}) == 10
        assert np.mean([run.mae for run in runs]) == pytest.approx(error, abs=0.03)


def test_a_diverged_run_keeps_a_usable_model():
    fires = tt.datasets.load("fires")
    job = tt.Job(fires, tt.Recipe("area", replace(TUTORIAL, learning_rate=100)))
    with pytest.raises(tt.DivergedError, match="learning rate"):
        finish(job.run())
    assert np.isfinite(tt.load(job.model.to_bytes()).predict(fires)).all()


def test_live_accuracy_ends_at_the_score_and_steers_nothing():
    iris, recipe = (
        tt.datasets.load("iris"),
        tt.Recipe("species", tt.Network((), learning_rate=0.05, epochs=40)),
    )
    job = tt.Job(iris, recipe)
    live = [each for _ in job.run() if (each := job.held_out_accuracy()) is not None]
    assert live[0] < 0.7 < 0.85 < live[-1] == job.model.scores.model.accuracy
    assert [sum(row) for row in job.model.scores.confusion] == [10, 10, 10]
    assert job.model.to_bytes() == finish(tt.Job(iris, recipe).run()).to_bytes()


@pytest.mark.parametrize("kind", ["auto", "linear", "network"])
def test_the_test_rows_choose_nothing(kind, shop):
    columns, recipe = shop(30), tt.Recipe("price", kind, drop="grade", test_fraction=0.2)
    first = tt.Job(table_from_columns(columns), recipe)
    finish(first.run())
    for row in first.held_out.rows:
        columns["price"][row] = -1e6 - row
    second = tt.Job(table_from_columns(columns), recipe)
    assert finish(second.run()).scores.model.mae > 1e5
    assert second.predictions.values.tolist() == first.predictions.values.tolist()


@pytest.mark.parametrize("fraction", [None, 0.2])
def test_only_a_hand_set_network_never_learns_from_its_test_rows(shop, fraction):
    options = {"drop": "grade", "test_fraction": fraction}
    linear, network = (
        tt.train(shop(50), "price", model=e, **options) for e in ("linear", "network")
    )
    everything = tt.train(shop(50), "price", model="linear", drop="grade", test_fraction=0)
    assert linear.coefficients == everything.coefficients
    assert (linear.training_rows, linear.scores.rows) == (50, 10 if fraction else 50)
    assert network.training_rows <= 40
    assert network.scores.rows == 10


def test_splits_by_time_and_by_group(shop):
    table = table_from_columns(shop(100))
    for column in ("day", "colour"):
        job = tt.Job(table, tt.Recipe("price", "linear", split_by=column, test_fraction=0.2))
        model = finish(job.run())
        held = table[column].values[job.held_out.rows]
        fitted = np.delete(table[column].values, job.held_out.rows)
        assert fitted.max() < held.min() if column == "day" else not {*fitted} & {*held}
        assert (column in [each.name for each in model.inputs]) == (column == "day")


@pytest.mark.parametrize("kind", ["linear", "network", "auto"])
def test_ranges_cover_nine_in_ten(kind):
    def draw(rows, seed):
        random = np.random.default_rng(seed)
        x = random.uniform(1, 10, rows)
        return {"x": x, "y": x**2 + x * random.standard_t(4, rows)}

    new = draw(5000, 1)
    low, high = tt.train(draw(1000, 0), "y", model=kind, test_fraction=0).ranges(new).T
    assert ((low <= new["y"]) & (new["y"] <= high)).mean() == pytest.approx(0.9, abs=0.03)


def test_clipped_inputs_do_not_extrapolate():
    line = {"x": range(50), "y": range(50)}
    model = tt.train(line, "y", model=tt.Network((), epochs=2, clip_inputs=True))
    assert model.predict({"x": 1000}) == pytest.approx(model.predict({"x": model.inputs[0].high}))


def test_training_loads_no_extras():
    code = (
        "import sys, tabtrain as tt\n"
        "tt.train(tt.datasets.load('iris'), 'species', model=tt.Network(epochs=1))\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "tabtrain.tables.job" in loaded
    for extra in ("explaining", "envelope", "exports", "fitting.blend", "numpy.random", "bs4"):
        assert extra not in loaded


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"x": [1, 2, 3], "y": [4, 4, 4]}, {}, "constant"),
        ({"x": [1, 1, 1], "y": [4, 5, 6]}, {}, "No column is left"),
        ({"x": [1, 2], "y": [4, None]}, {}, "at least 2"),
        ({"x": [1, 2], "z": [4, 5]}, {}, "no column named 'y'"),
        ({"x": [1, 2], "y": [4, 5]}, {"drop": "w"}, "no column named 'w'"),
        ({"x": [1, 2], "y": [4, 5]}, {"inputs": ["x", "y"]}, "cannot also be an input"),
        ({"x": [1, 2], "y": [4, 5]}, {"test_fraction": 1}, "below 1"),
        ({"x": [1, 2], "y": [4, 5]}, {"epochs": 1}, "Unknown option 'epochs'"),
        ({"x": [1, 2], "y": [-4, 5]}, {"log_target": True}, "negative"),
        ({"x": [1, 2], "y": ["a", "b"]}, {"task": "regression"}, "needs numbers"),
        ({"x": ["a", "b"], "y": [4, 5]}, {"ordinal": {"x": ["a"]}}, "lacks 'b'"),
        ({"x": range(300), "y": range(300)}, {"task": "classification"}, "too many"),
        ({"x": [1, 2], "y": [4, 5]}, {"model": tt.Network((9999, 9999))}, "parameters"),
        ([[1, 2]], {}, "Expected a path"),
    ],
)
def test_mistakes_are_named(table, options, message):
    with pytest.raises(tt.TabtrainError, match=message):
        tt.train(table, "y", **options)


def test_options_name_columns_in_any_case():
    table = {"Unit Price": range(9), "B": [1, 5, 2] * 3, "TOTAL": range(0, 18, 2)}
    model = tt.train(table, "total", inputs=["unit_price"])
    assert (model.target, model.coefficients) == ("TOTAL", pytest.approx({"Unit Price": 2}))
