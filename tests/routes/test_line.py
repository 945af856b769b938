import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.engine.support import Driver, printed_by, setup_for

coordinate = st.integers(0, 10_000).map(lambda value: value / 10_000)
point_lists = st.lists(st.tuples(coordinate, coordinate), min_size=2, max_size=8)


def address(points):
    return "#/?points=" + ";".join(f"{x},{y}" for x, y in points)


@settings(max_examples=25)
@given(point_lists, point_lists)
def test_any_points_settle_within_two_watched_seconds_from_any_earlier_line(earlier, points):
    assume(len({x for x, _ in points}) > 1)
    driver = Driver(address(earlier), views=["fit"]).train()
    driver.open(setup_for(address(points)), fresh=False)
    began = driver.now
    driver.control("play", full_speed=False).work()
    assert (driver.last.state, driver.now - began < 2) == ("done", True)
    found = driver.readouts["slope"], driver.readouts["intercept"]
    np.testing.assert_allclose(found, np.polyfit(*np.transpose(points), 1), atol=1e-5)


def test_points_with_one_x_get_a_line_through_their_average():
    readouts = Driver("#/?points=0.1,0.2;0.1,0.3;0.1,0.7").train().readouts
    assert readouts["slope"] * 0.1 + readouts["intercept"] == pytest.approx(0.4)
    assert abs(readouts["slope"]) < 1


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
@pytest.mark.parametrize("start", ["seed=1", "m=-0.5&b=2"])
def test_descent_ends_on_the_published_line(optimizer, start):
    readouts = Driver(f"#/descent?optimizer={optimizer}&{start}").train().readouts
    found = [readouts[name] for name in ("slope", "intercept", "loss")]
    assert found == pytest.approx([0.2516, 0.7988, 0.1539], abs=1e-4)


@pytest.mark.parametrize(
    ("rate", "state"), [(0.022, "done"), (0.0222, "diverged"), (1, "diverged")]
)
def test_sgd_diverges_just_above_its_limit(rate, state):
    driver = Driver(f"#/descent?rate={rate}", views=["fit", "surface", "arithmetic"]).train()
    assert driver.last.state == state
    assert np.isfinite(driver.readouts["loss"])


def test_each_optimizer_s_path_is_kept_until_the_data_changes():
    def labels():
        return [mark.label for mark in driver.panels["surface"].marks if getattr(mark, "label", "")]

    driver = Driver("#/descent?steps=9", views=["surface"]).train()
    driver.open(setup_for("#/descent?steps=9&optimizer=adam")).train()
    assert labels() == ["SGD", "Adam", "lowest"]
    driver.open(setup_for("#/descent?data=anscombe4"))
    assert labels() == ["lowest"]


@pytest.mark.parametrize("seed", range(25))
def test_iris_ends_within_one_percent_whatever_the_seed(seed):
    assert Driver(f"#/iris?seed={seed}").train().readouts["loss"] < 0.2584 * 1.01


@pytest.mark.parametrize(
    "address",
    [
        "#/?points=0.1,0.2;0.5,0.3;0.6,0.9",
        "#/?points=0.1,0.2",
        "#/descent?optimizer=momentum&steps=50",
        "#/neuron?scale=1&epochs=40",
        "#/neuron?epochs=2000",
        "#/iris?x=petal_width&y=petal_length&epochs=5&seed=3",
        "#/iris?batch=150&centre=0&epochs=5",
    ],
)
def test_the_code_prints_the_page_s_numbers(address):
    driver = Driver(address, views=["code"])
    if "neuron" in address:
        driver.ask("predict", {"x": "7"})
    printed = dict(map(str.split, printed_by(driver.train().panels["code"].text).splitlines()))
    assert len(printed) >= 3
    loss = driver.readouts["loss"]
    assert float(printed.pop("loss")) == pytest.approx(loss, rel=1e-3, abs=1e-20)
    assert printed == {name: f"{driver.readouts[name]:.4f}" for name in printed}


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("#/iris", "Finished close to the least-squares line, y = 0.774x − 3.524"),
        ("#/iris?batch=150", "no line has a lower loss"),
        ("#/iris?batch=1&rate=0.5&epochs=5", "jumping about"),
        ("#/descent", "no line has a lower loss"),
        ("#/descent?rate=0.0001&steps=50", "raise the learning rate"),
        ("#/neuron?epochs=5000", "no line has a lower loss"),
    ],
)
def test_a_finished_run_says_where_it_stands(address, words):
    assert words in Driver(address).train().last.status.replace("\xa0", " ")


def test_any_optimizer_that_ends_far_worse_than_it_began_has_diverged():
    driver = Driver("#/descent?optimizer=rmsprop&rate=1&m=0.25&b=0.8&steps=50").train()
    assert driver.last.state == "diverged"


@pytest.mark.parametrize(("rate", "predicts"), [(0.01, True), (0.2, False)])
def test_a_diverged_neuron_predicts_nothing(rate, predicts):
    driver = Driver(f"#/neuron?rate={rate}").ask("predict", {"x": "10"}).train()
    assert ("prediction" in driver.readouts) == predicts


@pytest.mark.parametrize("address", ["#/neuron?epochs=500", "#/iris?optimizer=sgd&centre=0"])
def test_the_rate_that_is_advised_does_not_diverge(address):
    limit = Driver(f"{address}&rate=1").train().last.problems[""].split()[-1].rstrip(".")
    assert Driver(f"{address}&rate={limit}").train().last.state == "done"


@pytest.mark.parametrize(
    ("points", "equation", "is_exact"),
    [
        ("0.5,0.5;0.6,0.6", "y = 1.000x + 0.000", True),
        ("0.1,0.5;0.6,0.5", "y = 0.000x + 0.500", True),
        ("0,0.5;0,0.5001;1,0.5001", "y = 0.00005x + 0.500", False),
    ],
)
def test_rounding_is_shown_as_zero_and_a_small_number_is_not(points, equation, is_exact):
    readouts = Driver(f"#/?points={points}").train().readouts
    assert (readouts["equation"], readouts["loss"] == 0) == (equation, is_exact)
