"""The first screen, the menu, the manual and the lessons that have widgets of their own."""

import threading

from playwright.sync_api import expect

from tabtrain.builder.pages import all_routes
from tests.browser.support import Tab
from tests.browser.test_every_route import violations


def address(tab):
    return tab.page.evaluate("location.hash")


def test_the_first_screen_invites_and_shows_readouts_only_with_a_point(tab):
    page = tab.open().page
    for way in ("Learn See", "Use your data Train", "Build Write"):
        expect(page.get_by_role("link", name=way)).to_be_in_viewport()
    for has_point in (False, True):
        expect(page.get_by_text("Click or tap here")).to_be_visible(visible=not has_point)
        expect(page.locator("output:visible")).to_have_count(7 * has_point)
        for name in ("Remove", "Clear"):
            button = expect(page.get_by_role("button", name=name))
            button.to_be_enabled(enabled=has_point)
            button.to_have_css("opacity", "1" if has_point else "0.6")
        page.mouse.click(*tab.spot(0.5, 0.5))  # on the invitation
    tab.press("Clear")
    expect(page.get_by_text("Click or tap here")).to_be_visible()


def test_an_early_point_brings_no_empty_readout_or_cut_words(new_tab):
    tab = new_tab(viewport={"width": 320, "height": 640})
    release = threading.Event()
    tab.host.drops = lambda path: ".wasm" in path and not release.wait(60)
    tab.page.goto(tab.host.url)
    tab.click_at(0.5, 0.5)
    expect(tab.page.get_by_text("Click or tap here")).to_be_hidden()
    assert tab.page.locator("output:visible").count() == 0
    assert tab.page.locator("#engine-status").evaluate("(it) => it.scrollWidth <= it.clientWidth")
    release.set()
    expect(tab.page.locator("output[name=slope]")).to_be_visible(timeout=60_000)


def test_a_menu_closes_when_the_keyboard_leaves_it(tab):
    page = tab.open().page
    page.get_by_role("button", name="Learn").press("Enter")
    for _ in range(sum(route.is_lesson for route in all_routes()) + 1):
        assert page.locator(":popover-open").count() == 1
        page.keyboard.press("Tab")
    assert page.locator(":popover-open").count() == 0
    expect(page.get_by_role("link", name="Your table", exact=True)).to_be_focused()


def test_a_wide_screen_has_prose_beside_each_bench_and_the_menu_in_one_place(tab):
    tab.page.set_viewport_size({"width": 1920, "height": 1080})
    places = set()
    for route in filter(lambda route: route.is_lesson, all_routes()):
        page = tab.open(f"#/{route.name}").page
        places.add(page.get_by_role("navigation").bounding_box()["x"])
        texts = [each.bounding_box() for each in page.locator(".prose").all()]
        for bench in (each.bounding_box() for each in page.locator(".bench").all()):
            beside = [text for text in texts if text["x"] > bench["x"] + bench["width"]]
            assert any(0 <= text["y"] - bench["y"] < bench["height"] for text in beside), route.name
    tab.page.set_viewport_size({"width": 1280, "height": 800})
    assert len(places) == 1


def test_the_menu_leads_to_each_page_by_its_title(tab):
    page = tab.open().page
    for route in all_routes():
        if route.is_lesson:
            tab.press("Learn")
        page.get_by_role("navigation").get_by_role("link", name=route.title, exact=True).click()
        tab.wait(route=route.name)
        expect(page.locator("h1")).to_have_text(route.title)


def test_the_manual_works_offline_and_its_examples_wait_in_the_console(new_tab):
    tab = new_tab().open("#/trees")
    tab.wait(offline="ready")
    assert not [path for path in tab.host.requests if "/manual/" in path]
    tab.host.drops = lambda path: True
    with tab.page.context.expect_page() as opened:
        tab.page.get_by_role("link", name="Help for this page").click()
    manual = Tab(opened.value, tab.host)
    expect(manual.page.get_by_role("heading", name="Trees")).to_be_in_viewport()
    assert manual.page.locator("img").evaluate("(picture) => picture.naturalWidth") > 0
    assert violations(manual) == []
    manual.page.set_viewport_size({"width": 360, "height": 740})
    assert manual.page.evaluate("document.documentElement.scrollWidth") <= 360
    manual.page.get_by_role("link", name="Open in the console").click()
    manual.wait(route="console", page="ready", run="idle")
    expect(manual.page.locator("main")).to_contain_text("BoostedTrees(points")
    manual.train("Run")
    assert manual.errors == []
    tab.errors.clear()  # the check for an update


def test_backprop_steps_by_keyboard_and_its_link_opens_at_the_same_step(tab):
    page = tab.open("#/backprop").page
    for button, presses in (("Step forward", 7), ("Step backward", 3)):
        page.get_by_role("button", name=button).focus()
        for _ in range(presses):
            page.keyboard.press("Enter")
    tab.settle()
    assert address(tab) == "#/backprop?forward=6&backward=3"
    assert tab.text(".latest .gradient").split() == ["−2.008", "×", "1", "=", "−2.008"]
    page.get_by_role("link", name="tiny nudge").click()
    expect(page.locator("[data-panel=foretold]")).to_contain_text("× 0.001 =")
    tab.press("Back to mine")
    expect(page.locator("[data-panel^=gradient][data-filled]")).to_have_count(3)


def test_a_tree_follows_the_brush(tab):
    page = tab.open("#/trees?data=paint&share=100").page
    box = page.locator("#plane-canvas").bounding_box()
    for brush, across in (("A", 0.2), ("B", 0.5), ("A", 0.8)):
        page.get_by_role("radio", name=brush, exact=True).check()
        page.mouse.click(box["x"] + across * box["width"], box["y"] + 100)
    for wrong in (1 / 3, 0):
        tab.press("Step")
        tab.settle()
        assert tab.value("train-error") == wrong


def test_pasted_text_and_its_prompt_stay_out_of_the_address_and_the_code(tab):
    page = tab.open("#/language").page
    page.get_by_role("radio", name="Your own").check()
    expect(page.locator("main")).to_contain_text("Paste at least 1,000 characters")
    tab.type("Your text", "a <b>secret</b> diary\n" * 60)
    tab.type("Begin yours with", "a <b>secr")
    tab.press("Step")
    tab.settle()
    assert tab.panel("writing").startswith("a <b>secret</b> diary")
    tab.type("Temperature", "0.3")
    assert (tab.value("epoch"), address(tab)) == (100, "#/language?source=own&temperature=0.3")
    assert "secr" not in tab.panel("code")
    page.get_by_role("radio", name="Alice").check()
    tab.type("Begin with", "The Queen")
    assert address(tab) == "#/language?prompt=The%20Queen&temperature=0.3"
    assert tab.panel("writing").startswith("The Queen")
