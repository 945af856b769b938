import re

import pytest
from playwright.sync_api import expect

PLANE = "#plane-canvas"


def stroke(tab, start, end):
    mouse = tab.page.mouse
    mouse.move(*tab.spot(*start, PLANE))
    mouse.down()
    mouse.move(*tab.spot(*end, PLANE), steps=8)
    mouse.up()
    tab.settle()


def painted(tab):
    text = tab.page.evaluate("() => location.hash").partition("points=")[2]
    return [tuple(map(float, point.split(","))) for point in text.split(";") if point]


def wait_for_epochs(tab, more):
    tab.page.wait_for_function(
        "(epoch) => document.querySelector('output[name=epoch]').dataset.value >= epoch",
        arg=tab.value("epoch") + more,
    )


@pytest.mark.main_job
def test_the_spiral_is_learned(tab):
    tab.open("#/playground?data=spiral&pace=max&epochs=200").train()
    assert tab.value("accuracy") >= 0.97
    assert sum(int(cell) for row in tab.rows("confusion")[:2] for cell in row[1:3]) == 150
    colours = tab.page.locator(PLANE).evaluate(
        """(canvas) => new Set(new Uint32Array(
            canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer
        )).size"""
    )
    assert colours > 100

    tab.open("#/playground?data=spiral&pace=max&epochs=200&rate=0.01").wait(run="idle")
    assert tab.value("epoch") == 0


def test_four_classes_are_painted_while_it_trains(tab):
    tab.open("#/playground?data=paint").train(until="running")
    for name, height in zip("ABCD", (0.2, 0.4, 0.6, 0.8), strict=True):
        tab.page.get_by_role("radio", name=name, exact=True).check()
        stroke(tab, (0.2, height), (0.8, height))
    points = painted(tab)
    assert {(round(y, 1), kind) for _, y, kind in points} == {
        (-1.8, 0),
        (-0.6, 1),
        (0.6, 2),
        (1.8, 3),
    }
    tab.type("Learning rate", "0.02")
    wait_for_epochs(tab, 100)
    tab.train("Pause", until="paused")
    tab.settle()
    assert tab.value("accuracy") == 1
    assert len(tab.rows("confusion")) == 5

    tab.page.get_by_role("radio", name="Eraser").check()
    stroke(tab, (0.2, 0.8), (0.8, 0.8))
    assert painted(tab) == [point for point in points if point[2] != 3]
    tab.press("Undo")
    data = tab.page.get_by_label("Data", exact=True)
    data.select_option("xor")
    assert painted(tab) == []
    data.select_option("paint")
    assert painted(tab) == points


def test_a_long_readout_does_not_move_the_picture(tab):
    tab.open("#/playground")
    before = tab.spot(0, 0, PLANE)
    tab.page.locator("output[name=loss]").evaluate("(output) => (output.value = '0.0000325')")
    assert tab.spot(0, 0, PLANE) == before


def test_layers_and_points_are_edited_by_keyboard(tab):
    tab.open("#/playground?layers=7")
    for name, presses in (
        ("More units in layer 1", 2),
        ("Add a layer", 7),
        ("Remove the last layer", 4),
    ):
        tab.page.get_by_role("button", name=name).focus()
        for _ in range(presses):
            tab.page.keyboard.press("Enter")
    tab.press("Fewer units in layer 2")
    expect(tab.page.locator("[data-panel=network] canvas")).to_have_accessible_name(
        re.compile("have 2, 12, 8, 2 units")
    )
    tab.page.locator(PLANE).focus()
    for key in ("ArrowRight", "ArrowUp", "ArrowUp", "Enter"):
        tab.page.keyboard.press(key)
    assert tab.page.evaluate("() => location.hash") == "#/playground?layers=12,8&points=0.3,0.6,0"


def test_a_curve_goes_through_clicked_points(tab):
    tab.open("#/playground?data=curve&degree=2&epochs=600&pace=max")
    for x, y in ((0.2, 0.7), (0.5, 0.3), (0.8, 0.4)):
        tab.click_at(x, y, PLANE)
    stroke(tab, (0.8, 0.4), (0.8, 0.6))
    assert [round(y, 1) for _, y, _ in painted(tab)] == [1.2, -1.2, 0.6]
    expect(tab.page.get_by_role("button", name="Add a layer")).to_be_hidden()
    tab.train()
    assert tab.value("loss") < 0.001
