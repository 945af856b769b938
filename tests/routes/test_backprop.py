import math
import re

import pytest

from tabtrain.routes.backprop.messages import BACKWARD, FORWARD
from tests.engine.support import Driver, printed_by

VIEWS = (
    *(f"value-{name}" for name in FORWARD),
    *(f"gradient-{name}" for name in BACKWARD),
    *("foretold", "nudge", "code"),
)


def opened(query):
    return Driver(f"#/backprop?{query}", VIEWS)


def numbers(text):
    return [float(each) for each in re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", text.replace("−", "-"))]


def shown(driver, kind):
    return [name[-1] for name, panel in driver.panels.items() if panel and name.startswith(kind)]


def test_each_step_shows_one_more_number():
    assert shown(opened(""), "value") == []
    halfway = opened("forward=3")
    assert (shown(halfway, "value"), shown(halfway, "gradient")) == (["p", "z", "h"], [])
    assert halfway.last.status == "h = tanh(z) = tanh(0.8) = 0.664."
    back = opened("backward=4")
    assert (shown(back, "value"), shown(back, "gradient")) == ([*FORWARD], ["L", "e", "o", "v"])
    assert back.readouts["loss"] == pytest.approx((1.5 * math.tanh(0.8) - 2) ** 2)
    assert "the other factor, h" in back.last.status


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
def test_each_gradient_is_its_two_numbers_product_and_the_library_s(activation):
    driver = opened(f"backward=9&w=-0.7&x=-1.5&b=0.3&v=2&y=-1&activation={activation}")
    printed = dict(re.findall(r"gradient of (\w) (\S+)", printed_by(driver.panels["code"].text)))
    assert len(printed) == 3
    for name in BACKWARD[1:]:
        arrived, slope, gradient = numbers(driver.panels[f"gradient-{name}"].text)
        assert gradient == pytest.approx(arrived * slope, rel=0.01)
        assert gradient == pytest.approx(float(printed.get(name, gradient)), rel=0.002, abs=0.001)


@pytest.mark.parametrize("weight", "wbv")
def test_the_gradient_foretells_a_small_nudge_and_not_a_large_one(weight):
    for nudge, is_close in ((0.001, True), (1.5, False)):
        driver = opened(f"backward=9&nudged={weight}&nudge={nudge}")
        *_, foretold, real = numbers(driver.panels["foretold"].text)
        assert (real == pytest.approx(foretold, rel=0.02)) == is_close
        printed = numbers(printed_by(driver.panels["code"].text))[-2:]
        assert printed == pytest.approx([foretold, real], rel=0.001, abs=1e-4)


def test_a_weight_is_nudged_only_once_its_gradient_is_known():
    assert opened("backward=4&nudged=v").panels["nudge"]
    assert opened("backward=4&nudged=w").panels["nudge"] is None
