"""The lessons on a small touch screen, with touches that go through the browser's gestures."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import check
from tests.browser.support import Host, Tab

SCREEN = {"width": 390, "height": 664}  # what Safari's bars leave of a common phone
OVERFLOWING = """() => [...document.querySelectorAll(".grid .content, button, .button")]
    .filter((each) => each.checkVisibility() && each.scrollWidth > each.clientWidth)
    .map((each) => each.ariaLabel ?? each.textContent)"""
UNCOVERED = """(element) => {
    const box = element.getBoundingClientRect();
    return [box.top + 2, box.bottom - 2].every(
        (y) => element.contains(document.elementFromPoint((box.left + box.right) / 2, y)));
}"""


@pytest.fixture(scope="module")
def module_phone(browser, site):
    host = Host(site)
    context = browser.new_context(viewport=SCREEN, has_touch=True, is_mobile=True)
    yield Tab(context.new_page(), host)
    context.close()
    host.stop()


@pytest.fixture
def phone(module_phone):
    yield module_phone
    check(module_phone)


def swipe(phone, start, end, rest=0.0):
    """A fast stroke between two places in the window, after the finger has rested for a time."""
    session, began = phone.page.context.new_cdp_session(phone.page), time.time()

    def touch(kind, seconds, *shares):
        places = [
            [a + share * (b - a) for a, b in zip(start, end, strict=True)] for share in shares
        ]
        points = [{"x": x, "y": y} for x, y in places]
        event = {"type": kind, "touchPoints": points, "timestamp": began + seconds}
        session.send("Input.dispatchTouchEvent", event)

    touch("touchStart", -rest, 0)
    for step in range(1, 7):
        touch("touchMove", step / 100, step / 6)
    touch("touchEnd", 0.065)
    session.detach()


def assert_seen_together(phone, picture, *controls):
    """Each control can be on the screen, with nothing over it, while all of the picture is."""
    picture = phone.page.locator(picture)
    for selector in controls:
        control = phone.page.locator(selector).first
        for element, edge in ((control, "end"), (picture, "end"), (picture, "start")):
            element.evaluate("(element, block) => element.scrollIntoView({ block })", edge)
            if control.evaluate(UNCOVERED) and picture.evaluate(UNCOVERED):
                break
        else:
            pytest.fail(f"{selector} is never in view with its picture")


def test_the_tap_after_a_fast_stroke_on_the_pad_counts(phone):
    phone.open("#/digits")
    clear = phone.page.get_by_role("button", name="Clear")
    clear.scroll_into_view_if_needed()
    top, bottom = phone.spot(0.5, 0.9, "#pad-canvas"), phone.spot(0.5, 0.1, "#pad-canvas")
    box = clear.bounding_box()
    swipe(phone, top, bottom)
    pad = phone.page.locator("#pad-canvas")
    assert pad.get_attribute("aria-label") == "Strokes on the pad: 1."
    phone.page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
    expect(pad).to_have_accessible_name("The pad is empty.", timeout=3000)


def test_the_digits_controls_are_by_the_pad_and_its_table_is_whole(phone):
    phone.open("#/digits?epochs=1&pace=max").train()
    buttons = ("[data-history]", *(f"[data-action={name}]" for name in ("train", "clear", "next")))
    shown = "[name=prediction]", "[data-panel=chances] .frame"
    assert_seen_together(phone, "#pad-canvas", *buttons, *shown)
    assert phone.page.evaluate(OVERFLOWING) == []


@pytest.mark.parametrize(
    ("address", "picture", "controls"),
    [
        (
            "#/?points=0,0",
            "#fit-canvas",
            "[data-action=clear] [data-setting=exact] .status summary",
        ),
        ("#/descent", "[data-panel=fit]", "[data-setting=data] [data-setting=rate]"),
        (
            "#/descent",
            "[data-panel=surface]",
            "[data-action=step] [data-setting=rate] [data-panel=arithmetic]",
        ),
        (
            "#/playground",
            "#plane-canvas",
            "[data-action=train] [data-setting=data] [data-layer] [data-setting=features] "
            "[data-setting=noise] [data-setting=l2] [data-action=clear]",
        ),
    ],
)
def test_controls_are_near_what_they_change(phone, address, picture, controls):
    assert_seen_together(phone.open(address), picture, *controls.split())


def test_a_swipe_scrolls_past_the_playground_and_other_touches_paint(phone):
    def painted():
        phone.settle()
        return phone.page.url.count(",") // 2

    def stroke(start, end, rest=0.0):
        before = painted()
        swipe(phone, *(phone.spot(*at, "#plane-canvas") for at in (start, end)), rest)
        return painted() - before

    phone.open("#/playground?data=paint")
    assert stroke((0.5, 0.2), (0.5, 0.8)) > 3
    phone.open("#/playground")
    phone.page.touchscreen.tap(*phone.spot(0.5, 0.5, "#plane-canvas"))
    assert painted() == 1
    assert stroke((0.2, 0.3), (0.8, 0.3)) > 3
    assert stroke((0.3, 0.2), (0.3, 0.8), rest=0.35) > 3
    scrolled = phone.page.evaluate("scrollY")
    assert stroke((0.6, 0.2), (0.6, 0.8)) == 0
    phone.page.wait_for_function("(before) => scrollY > before + 50", arg=scrolled)


def test_the_pinned_picture_never_hides_the_focus(phone):
    page = phone.open("#/playground").page
    page.get_by_text("More settings").focus()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").evaluate(UNCOVERED)


def test_the_fire_tables_are_whole(phone):
    phone.open("#/fire?preset=best&optimizer=momentum&rate=0.0125&pace=max").train()
    assert phone.page.evaluate(OVERFLOWING) == []


def test_the_navigation_is_one_row_of_menus(phone):
    page = phone.open().page
    assert page.locator("header").bounding_box()["height"] < 56
    for way in ("Learn", "Use your data", "Build"):
        expect(page.get_by_role("link", name=way, exact=True)).to_be_in_viewport(ratio=1)
    for menu, link, route in (
        ("Your data", "Forecast", "forecast"),
        ("Learn", "A language model", "language"),
        ("Build", "Python console", "console"),
    ):
        page.get_by_role("button", name=menu).tap()
        page.get_by_role("group", name=menu).get_by_role("link", name=link).tap()
        phone.wait(route=route)
        expect(page.locator("nav a:visible")).to_have_count(0)


def test_the_fire_verdict_comes_into_view(phone):
    phone.open("#/fire?epochs=5&seed=3&pace=max").train()
    phone.page.locator('.toast[data-text*="rows it never saw"]').wait_for()
