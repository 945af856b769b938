"""Accessibility, layout and bad input, on every route."""

from urllib.parse import quote

import pytest

from tabtrain.builder.pages import all_routes
from tabtrain.downloads.parts import PARTS

ROUTES = pytest.mark.parametrize("lesson", all_routes(), ids=lambda lesson: lesson.name)
# An address for a short run on each route, and the buttons that bring it to its end.
QUICK = {
    "home": ("#/?points=0.2,0.3;0.7,0.6;0.5,0.8&exact=1", []),
    "descent": ("#/descent?steps=50&pace=max", ["Train"]),
    "neuron": ("#/neuron?pace=max", ["Train"]),
    "iris": ("#/iris?epochs=20&pace=max", ["Train", "Fit the classifier"]),
    "fire": ("#/fire?epochs=10&pace=max", ["Train"]),
    "table": ("#/table?sample=penguins&model=linear", ["Train"]),
    "forecast": ("#/forecast?sample=turnover", ["Forecast"]),
    "pictures": ("#/pictures", ["Show me, with made-up pictures"]),
    "playground": ("#/playground?epochs=30&pace=max", ["Train"]),
    "digits": ("#/digits?epochs=1&pace=max", ["Train"]),
    "backprop": ("#/backprop?backward=9", []),
    "trees": ("#/trees?splits=12&pace=max", ["Train"]),
    "language": ("#/language", ["Step"]),
    "console": ("#/console", ["Run"]),
}
SMALL_TARGETS = """() => [
    ...document.querySelectorAll("button, select, input, textarea, summary, a")
]
    .filter((each) => each.checkVisibility() && !each.closest("p") && each.id !== "skip")
    .map((each) => /check|radio|file/.test(each.type) && each.closest("label") || each)
    .filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map((each) => each.outerHTML.slice(0, 120))"""


def violations(tab):
    if not tab.page.evaluate("'axe' in window"):
        tab.page.evaluate(PARTS["axe-core"].files(r"axe\.min\.js")["axe.min.js"].decode())
    found = []
    for scheme in ("light", "dark"):
        tab.page.emulate_media(color_scheme=scheme)
        # The second pass needs only the rules that colours can change.
        only = {"runOnly": ["color-contrast", "link-in-text-block"]} if scheme == "dark" else {}
        results = tab.page.evaluate(
            "async (only) => (await axe.run({ resultTypes: ['violations'], preload: false, "
            "...only })).violations",
            only,
        )
        found += [(scheme, each["id"], each["nodes"][0]["html"][:150]) for each in results]
    return found


def summaries(tab):
    return tab.page.locator("[data-filled] canvas:not([aria-hidden])").evaluate_all(
        "all => all.map((each) => each.ariaLabel)"
    )


@ROUTES
def test_accessible_and_fits_a_phone_idle_and_finished(tab, lesson):
    address, buttons = QUICK[lesson.name]
    tab.page.set_viewport_size({"width": 1280, "height": 800})
    tab.open(address)
    train = tab.page.get_by_role("button", name="Train", exact=True).filter(visible=True)
    trains = not {"Train", "Step"}.isdisjoint(buttons)
    assert train.count() == (trains or lesson.name == "pictures")
    if trains:
        assert train.bounding_box()["y"] < 750
    assert violations(tab) == []
    idle = summaries(tab)

    for button in buttons:
        tab.page.get_by_role("button", name=button, exact=True).press("Enter")
        tab.wait(run="paused" if button == "Step" else "done")
    tab.settle()
    tab.unfold("")
    assert violations(tab) == []
    assert all(summaries(tab))
    assert summaries(tab) != idle or not trains

    tab.page.set_viewport_size({"width": 360, "height": 740})
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.page.evaluate(SMALL_TARGETS) == []
    if lesson.is_lesson:
        tab.page.set_viewport_size({"width": 320, "height": 640})
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 320


@ROUTES
def test_bad_text_in_any_parameter_or_field_is_explained(tab, lesson):
    tab.page.set_viewport_size({"width": 1280, "height": 800})
    path = QUICK[lesson.name][0].partition("?")[0]
    hostile = "<img src=x onerror=alert(1)>"
    for text in ("", "-1", "1e30", "0,5", hostile):
        tab.open(f"{path}?" + "&".join(f"{each.name}={quote(text)}" for each in lesson.settings))
        assert tab.page.locator("main img[onerror]").count() == 0
    # These pages look for a model named 1e30, and the browser logs that there is none.
    if lesson.name in ("table", "pictures"):
        tab.errors[:] = [error for error in tab.errors if "404" not in error]
    assert (
        "must be" in tab.text(".link-problems") or not lesson.settings or lesson.name == "console"
    )

    tab.open(path).unfold()
    for field in tab.page.locator(
        "[data-setting]:not([data-setting=prompt]) input[type=text]:visible"
    ).all():
        before = field.input_value()
        for text in ("-1e30", hostile):
            field.fill(text)
            field.press("Enter")
            assert field.get_attribute("aria-invalid") == "true"
        assert "must be" in tab.text(f"#{field.get_attribute('aria-describedby')}")
        field.fill(before)
        field.press("Enter")
        assert field.get_attribute("aria-invalid") == "false"


def test_an_unknown_route_shows_the_first_lesson_and_says_so(tab):
    tab.open()
    tab.page.goto(f"{tab.host.url}#/constructor")
    tab.page.wait_for_selector("#unknown-route")
    tab.wait(route="home")
