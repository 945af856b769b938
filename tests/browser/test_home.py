import threading

import numpy as np
import pytest
from playwright.sync_api import expect

POINTS = [(0.1, 0.2), (0.35, 0.5), (0.6, 0.45), (0.9, 0.85)]


def click_all(tab, points):
    """Returns the points as the page read them."""
    read = []
    for point in points:
        tab.click_at(*point)
        read.append((tab.value("x"), tab.value("y")))
    np.testing.assert_allclose(read, points, atol=0.004)
    return read


def assert_fits(tab, points):
    tab.wait(run="done")
    expected = np.polyfit(*np.transpose(points), 1)
    np.testing.assert_allclose([tab.value("slope"), tab.value("intercept")], expected, atol=1e-6)


def points_in_address(tab):
    text = tab.page.evaluate("new URLSearchParams(location.hash.split('?')[1]).get('points')")
    return [tuple(map(float, point.split(","))) for point in text.split(";")] if text else []


def ink_at(tab, x, y):
    return tab.page.locator("#fit-canvas").evaluate(
        """(canvas, [x, y]) => canvas.getContext("2d")
            .getImageData(x * canvas.width, (1 - y) * canvas.height, 1, 1).data[3]""",
        [x, y],
    )


@pytest.mark.main_job
@pytest.mark.parametrize(
    "points", [POINTS, [(0.5, 0.3), (0.502, 0.31), (0.504, 0.6), (0.502, 0.5)]]
)
def test_the_line_settles_on_least_squares(tab, points):
    tab.open()
    read = click_all(tab, points)
    assert_fits(tab, read)
    assert points_in_address(tab) == read


def test_a_settled_line_sends_no_more_messages(tab):
    tab.open("#/?points=0.1,0.1;0.9,0.8")
    assert_fits(tab, [(0.1, 0.1), (0.9, 0.8)])
    heard = tab.page.evaluate("""() => new Promise((done) => setTimeout(() => {
        let count = 0;
        tabtrain.engine.port.addEventListener("message", () => count++);
        setTimeout(() => done(count), 400);
    }, 200))""")
    assert heard == 0


def test_dragging_removing_undoing_and_clearing(tab):
    tab.open()
    read = click_all(tab, POINTS)
    tab.page.mouse.move(*tab.spot(*POINTS[1]))
    tab.page.mouse.down()
    tab.page.mouse.move(*tab.spot(0.3, 0.9), steps=5)
    tab.page.mouse.up()
    moved = points_in_address(tab)
    np.testing.assert_allclose(moved, [read[0], (0.3, 0.9), *read[2:]], atol=0.004)
    assert_fits(tab, moved)
    tab.click_at(*POINTS[0], button="right")
    assert points_in_address(tab) == moved[1:]
    tab.press("Clear")
    expect(tab.page.locator(".status")).to_contain_text("No points yet")
    for expected in (moved[1:], moved, read, read[:3]):
        tab.press("Undo")
        assert points_in_address(tab) == expected


def test_the_keyboard_does_it_all(tab):
    tab.open()
    tab.page.locator("#fit-canvas").focus()
    steps = [
        ("Enter", [(0.5, 0.5)], "one point"),
        ("ArrowUp Enter", [(0.5, 0.5), (0.5, 0.55)], "share one x"),
        ("Shift+ArrowRight", [(0.5, 0.5), (0.52, 0.55)], "Settled"),
        ("n Delete", [(0.52, 0.55)], "one point"),
        ("Control+z", [(0.5, 0.5), (0.52, 0.55)], "Settled"),
    ]
    for keys, points, sentence in steps:
        for key in keys.split():
            tab.page.keyboard.press(key)
        assert points_in_address(tab) == points
        expect(tab.page.locator(".status")).to_contain_text(sentence)


def test_taps_before_python_has_loaded_show_at_once_and_are_kept(new_tab):
    tab = new_tab(has_touch=True, device_scale_factor=2)
    released = threading.Event()
    tab.host.drops = lambda path: path.endswith(".wasm") and not released.wait(60)
    tab.page.goto(tab.host.url)
    tab.wait(route="home", engine="loading")
    for point in POINTS:
        assert not ink_at(tab, *point)
        tab.page.touchscreen.tap(*tab.spot(*point))
        assert ink_at(tab, *point)
    tab.page.get_by_label("Exact least-squares line").check()
    assert tab.page.locator("html").get_attribute("data-page") is None
    released.set()
    tab.wait(page="ready", engine="ready")
    read = points_in_address(tab)
    np.testing.assert_allclose(read, POINTS, atol=0.004)
    assert_fits(tab, read)
    assert "exact=1" in tab.page.url
    canvas = tab.page.locator("#fit-canvas")
    assert canvas.evaluate("canvas => canvas.width / canvas.clientWidth") == pytest.approx(2, 0.01)


def test_a_click_on_a_point_chooses_it_and_a_lone_point_s_link_gives_the_same_line(tab):
    tab.open()
    read = click_all(tab, POINTS[:2])
    tab.wait(run="done")
    tab.click_at(*POINTS[0])
    assert (points_in_address(tab), (tab.value("x"), tab.value("y"))) == (read, read[0])
    tab.press("Remove")
    assert points_in_address(tab) == read[1:]
    lines = []
    for address in (link := tab.page.evaluate("location.hash"), "#/?seed=1", link):
        tab.open(address).wait(run="done")
        lines.append((tab.value("slope"), tab.value("intercept")))
    assert lines[0] == pytest.approx(lines[2])
