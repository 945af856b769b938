"""What every route shares: a click always counts, work can be brought back, and news is seen."""

import threading

import pytest
from playwright.sync_api import expect

from tests.browser.console_support import log, run, start, write
from tests.browser.test_home import points_in_address
from tests.browser.test_phone import SCREEN, swipe

PHONE = {"viewport": SCREEN, "has_touch": True, "is_mobile": True}


def address(tab):
    return tab.page.evaluate("location.hash")


def toasts(tab):
    return tab.page.locator(".toast").evaluate_all("all => all.map((each) => each.dataset.text)")


def next_frames(tab):
    tab.page.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")


def step_back(tab, button="Undo"):
    tab.press(button)
    tab.settle()


@pytest.mark.parametrize("route", ["descent", "neuron"])
def test_a_click_counts_although_a_notice_goes_under_it(tab, route):
    tab.open(f"#/{route}?pace=max").type("Learning rate", "much")
    tab.press("Train")
    tab.page.get_by_label("Learning rate", exact=True).fill("0.005")
    train = tab.page.locator("[data-action=train]")
    before = train.bounding_box()
    tab.page.mouse.move(before["x"] + 20, before["y"] + before["height"] - 3)
    tab.page.mouse.down()
    assert (tab.text("#set-rate-problem"), train.bounding_box()) == ("", before)
    tab.page.mouse.up()
    tab.wait(run="done")
    assert train.bounding_box()["y"] < before["y"]  # it has since gone where the layout puts it


def test_the_tap_that_closes_the_menu_adds_no_point(new_tab):
    phone = new_tab(**PHONE).open()
    phone.page.get_by_role("button", name="Learn").tap()
    for count in (0, 1):
        phone.page.touchscreen.tap(*phone.spot(0.1, 0.1))
        expect(phone.page.locator("nav a:visible")).to_have_count(0)
        assert len(points_in_address(phone)) == count


def test_while_python_loads_only_a_tap_on_a_free_place_adds_a_point(new_tab):
    phone, released = new_tab(**PHONE), threading.Event()
    phone.host.drops = lambda path: path.endswith(".wasm") and not released.wait(60)
    phone.page.goto(phone.host.url)
    phone.wait(route="home", engine="loading")
    for place in ((0.5, 0.5), (0.52, 0.5), (0.2, 0.2)):
        phone.page.touchscreen.tap(*phone.spot(*place))
    swipe(phone, phone.spot(0.8, 0.2), phone.spot(0.8, 0.8))
    phone.page.wait_for_function("scrollY > 50")
    released.set()
    phone.wait(page="ready", engine="ready")
    for count in (2, 1, 0):
        assert len(points_in_address(phone)) == count
        phone.page.keyboard.press("Control+z")


def test_undo_leaves_a_received_link_alone_and_redo_repeats_a_change(new_tab):
    tab = new_tab().open(link := "#/?points=0.2,0.2;0.8,0.5")
    expect(tab.page.get_by_role("button", name="Undo")).to_be_disabled()
    tab.page.keyboard.press("Control+z")
    assert address(tab) == link
    tab.click_at(0.5, 0.9)
    added = address(tab)
    for keys, expected in (("Control+z", link), ("Control+z", link), ("Control+Shift+z", added)):
        tab.page.keyboard.press(keys)
        assert address(tab) == expected
    tab.press("Undo")
    tab.click_at(0.4, 0.1)
    expect(tab.page.get_by_role("button", name="Redo")).to_be_disabled()


def test_every_way_to_replace_a_trained_network_can_be_undone(tab):
    tab.open("#/digits?epochs=1&pace=max").train()
    tab.settle()
    mine = address(tab), tab.value("test-loss"), tab.text(".status")
    ways = (
        lambda: tab.press("Reset"),
        lambda: tab.page.get_by_label("Convolutional").check(),
        lambda: tab.page.get_by_role("link", name="Turn the distortions off").click(),
        lambda: tab.open("#/digits?seed=5"),
    )
    for replace in ways:
        replace()
        tab.settle()
        assert tab.value("test-loss") != mine[1]
        step_back(tab)
        tab.wait(run="done")
        assert (address(tab), tab.value("test-loss"), tab.text(".status")) == mine


def test_undo_goes_back_through_several_runs_and_redo_returns(tab):
    tab.open("#/neuron?pace=max")
    for epochs in (3, 4, 5):
        tab.type("Epochs", str(epochs))
        tab.train()
    tab.press("Step")  # which starts a finished run again
    tab.settle()
    for button, epochs in [("Undo", 5), ("Undo", 4), ("Undo", 3), ("Redo", 4), ("Redo", 5)]:
        step_back(tab, button)
        assert tab.value("epoch") == epochs
    step_back(tab, "Redo")
    assert tab.value("epoch") == 1


def test_undoing_a_dab_keeps_the_brush_and_the_network(tab):
    tab.open("#/playground?data=paint&epochs=5&pace=max")
    for x, brush in ((0.2, "B"), (0.5, "C"), (0.8, "D")):
        tab.click_at(x, 0.5, "#plane-canvas")
        tab.page.get_by_label(brush, exact=True).check()
    tab.press("Add a layer")
    step_back(tab)  # to a run that was never trained, and so was not kept
    tab.train()
    step_back(tab)
    assert (address(tab).count(";"), tab.value("epoch")) == (1, 5)
    expect(tab.page.get_by_label("D", exact=True)).to_be_checked()


def test_the_way_back_from_the_text_outlasts_undo_and_redo(tab):
    tab.open("#/neuron?epochs=9&pace=max").train()
    tab.page.get_by_role("link", name="1,000 epochs").click()
    for button, is_from_text in (("Undo", False), ("Redo", True), ("Back to mine", False)):
        step_back(tab, button)
        assert tab.page.locator(".from-text").is_visible() == is_from_text
    step_back(tab)
    step_back(tab, "Back to mine")
    assert tab.value("epoch") == 9


def test_toasts_do_not_repeat_what_a_visitor_knows(new_tab):
    tab = new_tab(viewport={"width": 1280, "height": 300}).open("#/?points=0.2,0.2;0.8,0.5")
    tab.unfold()
    tab.press("New random line")
    next_frames(tab)
    assert toasts(tab) == ["Changed “Seed”. Undo takes that back."]
    tab.page.get_by_text("Show the code").evaluate("(end) => end.scrollIntoView()")
    tab.page.get_by_role("button", name="New random line").dispatch_event("click")
    tab.wait(run="done")
    next_frames(tab)
    assert toasts(tab) == []


def test_a_slider_stays_under_the_pointer_while_its_problem_goes(tab):
    tab.open("#/descent").type("Learning rate", "9")
    start, end = (tab.spot(x, 0.5, "input[type=range]") for x in (0.3, 0.99))
    tab.page.mouse.move(*start)
    tab.page.mouse.down()
    tab.page.mouse.move(*end, steps=5)
    assert tab.spot(0.99, 0.5, "input[type=range]") == pytest.approx(end, abs=0.1)
    tab.page.mouse.up()
    assert address(tab) == "#/descent?rate=1"
    step_back(tab)
    assert address(tab) == "#/descent"


def test_a_link_does_not_cost_the_painting(tab):
    tab.open("#/playground?data=paint").click_at(0.5, 0.5, "#plane-canvas")
    painted = address(tab)
    for link in ("#/playground?data=paint", "#/playground?data=xor"):
        assert address(tab.open(link)) == link
        step_back(tab)
        assert address(tab) == painted
    tab.open("#/playground?data=blobs").page.get_by_label("Data", exact=True).select_option("paint")
    assert address(tab) == painted


def test_the_settings_of_a_link_in_the_text_do_not_follow_to_other_data(tab):
    tab.open("#/playground?data=xor&l2=0.001")
    tab.page.get_by_role("link", name="no hidden layer at all").click()
    tab.page.get_by_label("Data", exact=True).select_option("spiral")
    assert address(tab) == "#/playground?data=spiral&l2=0.001"


def test_the_fire_setup_is_named_only_while_its_settings_are_in_force(tab):
    shown = tab.open("#/fire?preset=best").page.locator("[data-setting=preset] option:checked")
    for layers, name in (("5", "Your own"), ("16", "Our best"), ("7", "Your own")):
        tab.type("Hidden layers", layers)
        expect(shown).to_have_text(name)
    tab.page.get_by_label("Setup").select_option("best")
    assert address(tab) == "#/fire?preset=best"


def test_console_output_says_when_it_is_of_other_code(tab):
    start(tab.open("#/console"), "import time\nprint('old')\ntime.sleep(2)\nprint('late')")
    expect(log(tab)).to_contain_text("old")
    tab.open("#/console?code=1%2B1").wait(run="done")
    said = tab.page.locator(".console .status, .output-caption, [role=log]")
    expect(said).to_have_text(["Earlier code finished.", "", ""])
    assert run(tab) == "2\n"
    write(tab, "3")
    expect(said).to_have_text(["Finished.", "Output of earlier code", "2"])


def test_a_message_floats_into_view_only_if_its_place_is_out_of_sight(new_tab):
    phone = new_tab(**PHONE).open("#/playground?data=plane&rate=3&pace=max")
    problem = phone.page.locator('[data-problem=""]')
    phone.train(until="diverged")
    next_frames(phone)
    assert toasts(phone) == []
    phone.press("Reset")
    phone.page.get_by_text("More settings").scroll_into_view_if_needed()
    phone.train(until="diverged")
    phone.page.locator('.toast[data-text*="diverged"]').tap()
    expect(problem).to_be_in_viewport()
    assert not [text for text in toasts(phone) if "diverged" in text]


def test_news_that_is_overwritten_floats_unless_it_was_read(tab):
    def add(name):
        tab.page.evaluate(
            """(name) => {
                const dataTransfer = new DataTransfer(), file = new File([""], name);
                dataTransfer.items.add(Object.defineProperty(file, "size", { value: 1e9 }));
                document.querySelector(".folder")
                    .dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
            }""",
            name,
        )
        expect(problem).to_contain_text(name)
        next_frames(tab)

    problem = tab.open("#/").open("#/console").page.locator(".folder .problem")
    tab.page.locator("footer").scroll_into_view_if_needed()
    tab.page.locator(".folder").evaluate("(part) => part.scrollIntoView()")
    add("first.csv")
    tab.page.locator(".folder h2").click()
    add("second.csv")
    add("third.csv")
    assert [text.split()[0] for text in toasts(tab)] == ["second.csv"]


def test_the_maps_of_a_digit_are_by_the_pad_and_only_for_layers_that_exist(new_tab):
    phone = new_tab(**PHONE).open("#/digits?network=conv")
    phone.page.locator("[data-panel=pad]").evaluate(
        "(pad) => scrollBy(0, pad.getBoundingClientRect().top - 60)"
    )
    expect(phone.page.locator("[data-panel=maps1]")).to_be_in_viewport(ratio=1)
    expect(phone.page.locator("[data-panel=maps2]")).to_be_visible()
    expect(
        phone.open("#/digits?network=conv&filters=8").page.locator(".second:visible")
    ).to_have_count(0)


def test_a_finished_descent_fits_the_narrowest_phone(new_tab):
    phone = new_tab(viewport={"width": 320, "height": 600})
    phone.open("#/descent?pace=max").train()
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 320
