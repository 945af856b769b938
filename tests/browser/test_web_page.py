"""The exported page, opened from a file with no connection."""

import pytest
from playwright.sync_api import expect

import tabtrain as tt
from tabtrain.tables.writing.spelling import spell_predictions
from tests.browser.support import Tab
from tests.browser.test_javascript import trained
from tests.tables.test_export_usage import example_row

MARKUP = "</script></title><img src=x onerror=alert(1)>&amp;$form\"'<!--"


@pytest.fixture
def opened(browser, tmp_path):
    path, contexts, tabs = tmp_path / "page.html", [], []

    def open_page(model, title="", **options):
        model.export("html", path, title=title)
        contexts.append(browser.new_context(offline=True, **options))
        tabs.append(Tab(contexts[-1].new_page(), None))
        tabs[-1].page.goto(path.as_uri())
        return tabs[-1]

    yield open_page
    for each in contexts:
        each.close()
    for each in tabs:
        assert (each.errors, each.requests) == ([], [path.as_uri()])


def test_it_gives_the_verdict_and_predicts_what_is_typed(opened):
    tab = opened(model := trained("spend"))
    assert tab.page.title() == tab.text("h1") == "Predict spend"
    assert tab.text(".opening") == model.verdict.opening
    assert tab.text(".drivers") == model.verdict.drivers
    typical = pytest.approx(model.predict(row := example_row(model)))
    assert tab.value("prediction") == typical

    typed = {"cost": "€9,000,000", "day": "03/04/2022", "wait": "", "note": "it was awful"}
    for name, text in typed.items():
        tab.page.get_by_label(name, exact=True).fill(text)
    tab.page.get_by_label("size", exact=True).select_option("large")
    tab.page.get_by_label("cost", exact=True).press("Enter")
    row |= typed | {"size": "large"}
    assert tab.value("prediction") == pytest.approx(model.predict(row))
    low, high = model.ranges([row])[0]
    assert f"between {low:.4g} and {high:.4g}" in tab.text("#about")
    assert ", ".join(model.predictions([row]).notes(0)) in tab.text("#doubts")

    tab.page.get_by_label("cost", exact=True).fill("a lot")
    assert (tab.value("prediction"), tab.text("#about")) == (None, "")
    assert tab.text("#mistake").startswith("cost must be a number such as")
    tab.press("Back to typical values")
    expect(tab.page.locator("#mistake")).to_be_empty()
    assert tab.value("prediction") == typical


@pytest.mark.parametrize(("mark", "thousands"), [(".", ","), (",", "\u202f")])
def test_numbers_are_spelled_as_in_the_table(opened, mark, thousands):
    sizes = range(1_234_528, 1_234_568)
    prices = [f"{1.1 * at + at % 3 / 7:.2f} €".replace(".", mark) for at in range(40)]
    model = tt.train({"size": sizes, "price": prices}, "price", model="linear", keep=["size"])
    tab = opened(model)
    assert tab.text("h2") == "Predicted price, in €"
    assert tab.text("small").strip() == "Seen from 1234528 to 1234567"
    assert tab.text("output") == f"{tab.value('prediction'):.4g}".replace(".", mark)
    tab.page.get_by_label("size").fill("1240000")
    assert tab.value("prediction") > 1000
    assert tab.text("output") == f"{tab.value('prediction'):,.0f}".replace(",", thousands)


def test_a_doubt_is_in_view_on_a_phone_however_many_classes_there_are(opened):
    table = {"x": range(120), "y": [f"class {at // 10}" for at in range(120)]}
    model = tt.train(table, "y", model="linear", keep=["x"], split_as="random", folds=2)
    tab = opened(model, viewport={"width": 390, "height": 660})
    tab.page.get_by_label("x", exact=True).fill("500")
    expect(tab.page.get_by_text("Trust this less")).to_be_in_viewport(ratio=1)


def test_a_class_follows_the_threshold(opened):
    for threshold in (0.001, 0.999):
        tab = opened(model := trained("big").with_threshold(threshold))
        chances = model.probabilities([example_row(model)])[0]
        assert tab.text("output") == model.classes[int(chances[1] >= threshold)]
        assert tab.page.locator("#chances td").all_inner_texts() == [f"{e:.1%}" for e in chances]
        assert f"{threshold:.1%} or more" in tab.text("#about")


@pytest.mark.parametrize("spelling", ["{}:{:02}:00", "{}:{:02}", "{}:{:02} PM"])
def test_a_time_is_shown_as_a_time(opened, spelling):
    times = [spelling.format(1 + at // 6, at % 6 * 9) for at in range(40)]
    tab = opened(model := tt.train({"x": range(40), "y": times}, "y", model="linear"))
    found = model.predictions([example_row(model)])
    assert [tab.text("output")] == [*spell_predictions(model.predictor.target, found.values)]


def test_names_levels_and_the_title_stay_text_and_a_leak_is_shown(opened):
    levels = [MARKUP, "<b>bold"] * 30
    table = {MARKUP: levels, "querySelector": range(60), f"{MARKUP}y": [f"{e}!" for e in levels]}
    model = tt.train(table, f"{MARKUP}y", model="linear", keep=[MARKUP, "querySelector"])
    tab = opened(model, title=MARKUP)
    assert tab.page.title() == tab.text("h1") == MARKUP
    assert tab.text(".leak") == model.verdict.leak != ""
    for level in levels[:2]:
        tab.page.get_by_label(MARKUP, exact=True).select_option(level)
        assert tab.text("output") == f"{level}!"
    assert tab.page.locator("img, b").count() == 0


def test_a_preview_without_scripts_says_what_to_do(opened):
    tab = opened(trained("spend"), java_script_enabled=False)
    assert "open it in a web browser" in tab.text("#mistake")
