import re

import pytest

from tabtrain.routes.fire.route import INPUTS
from tabtrain.routes.iris.route import MEASUREMENTS
from tests.engine.support import Driver, printed_by, setup_for

FIRE = {name: str(value) for name, (_, value, _) in INPUTS.items()}
FLOWER = {name: str(value) for name, value in MEASUREMENTS.items()}


def test_the_default_fire_recipe_is_the_tutorial_s():
    driver = Driver("#/fire", views=["summary"])
    assert [row[1:] for row in driver.panels["summary"].rows] == [
        ["12", "0"],
        ["20", "260"],
        ["10", "210"],
        ["1", "11"],
        ["", "481"],
    ]
    assert (
        "100 epochs, with 330 rows to learn from, 83 to validate and 104 to test"
        in driver.last.status
    )


@pytest.mark.parametrize("temperature", ["-100", "0", "100"])
def test_a_fire_never_burns_less_than_nothing(temperature):
    driver = Driver("#/fire?epochs=10", views=["caution"]).train()
    driver.ask("predict", FIRE | {"temp": temperature})
    assert driver.readouts["prediction"] >= 0
    assert "Temperature is outside the training range" in driver.panels["caution"].text


@pytest.mark.parametrize("query", ["", "preset=best"])
def test_a_rainy_day_s_range_has_width(query):
    driver = Driver(f"#/fire?{query}", views=["caution"]).train()
    text = driver.ask("predict", FIRE | {"rain": "2"}).panels["caution"].text
    low, high = map(float, re.search(r"between (\S+) and (\S+) ha", text).groups())
    assert high > low + 1


def test_runs_collect_and_a_diverged_one_predicts_nothing():
    views = ["runs", "loss", "scatter", "baselines", "verdict"]
    driver = Driver("#/fire?preset=best", views=views).train()
    driver.open(setup_for("#/fire?rate=10")).train().ask("predict", FIRE)
    assert driver.last.state == "diverged"
    assert "Lower the learning rate, to 0.01 " in driver.last.problems[""]
    assert [row[1] for row in driver.panels["runs"].rows] == ["4-16-1", "12-20-10-1"]
    assert "prediction" not in driver.readouts


def test_the_classifier_names_a_flower():
    driver = Driver("#/iris", views=["chances"], bench="classifier").train()
    setosa = {
        "sepal_length": "5",
        "sepal_width": "3,4",
        "petal_length": "1,4",
        "petal_width": "0.2",
    }
    assert driver.ask("predict", setosa).readouts["prediction"] == "setosa"
    assert sum(shade for (shade,) in driver.panels["chances"].shades) == pytest.approx(1)


@pytest.mark.parametrize(
    ("address", "bench", "row"),
    [
        ("#/fire?epochs=5&seed=2", "main", FIRE),
        ("#/fire?preset=best", "main", FIRE),
        ("#/iris", "classifier", FLOWER),
    ],
)
def test_the_code_prints_the_page_s_numbers(address, bench, row):
    driver = Driver(address, views=["code"], bench=bench).ask("predict", row).train()
    printed, readouts = printed_by(driver.panels["code"].text), driver.readouts
    for part, name in (("training", "loss"), ("validation", "val-loss"), ("test", "test-loss")):
        assert f"{part} loss {readouts[name]:.4g}\n" in printed
    assert f"prediction {readouts['prediction']}\n" in printed


def test_the_rate_that_is_advised_after_a_wild_one_works():
    advice = Driver("#/fire?rate=10").train().last.problems[""]
    rate = re.search(r"to (\S+) for example", advice)[1]
    assert Driver(f"#/fire?rate={rate}").train().last.state == "done"


@pytest.mark.parametrize(("rain", "has_range"), [("2", True), ("900", False)])
def test_no_range_is_given_for_an_absurd_extrapolation(rain, has_range):
    cells = {name: str(value) for name, (_, value, _) in INPUTS.items()} | {"rain": rain}
    driver = Driver("#/fire?log=1", ["caution"]).train().ask("predict", cells)
    assert ("Nine times in ten" in driver.panels["caution"].text) == has_range
