"""A studio's set-up, model and typed case can be had back, and no file's settings reach another."""

import pytest
from playwright.sync_api import expect

from tests.browser.table_support import (
    cards,
    choose,
    drop,
    go,
    pick,
    predict_file,
    rows_of,
    saved_by,
    shop_csv,
    train,
    trouble,
)
from tests.browser.test_forecast import finished, shops
from tests.browser.test_table import begin, shop

OTHER = shop_csv(names=("a", "b", "c"))
PHONE = {"width": 390, "height": 760}


def press(tab, *names):
    for name in names:
        tab.press(name)
        tab.settle()


def chosen(tab, label):
    return tab.page.get_by_role("combobox", name=label, exact=True, include_hidden=True).first


def reading_field(tab, part, name):
    return tab.page.locator(f"[data-part={part}] .reading [name={name}]")


@pytest.mark.parametrize("way_back", ["Undo", "Back to shop.csv"])
def test_a_mistaken_second_table_costs_nothing(tab, way_back):
    begin(tab)
    pick(tab, "shop.csv", shop_csv())
    go(tab, "train")
    choose(tab, "Target", "size")
    choose(tab, "Hold out", "random")
    choose(tab, "Kind of colour", "text")
    tab.page.get_by_role("checkbox", name="colour").uncheck()
    train(tab)
    mine = cards(tab), tab.panel("code")
    go(tab, "data")
    pick(tab, "wrong.csv", OTHER)
    assert "Out of date" in tab.panel("stale")
    press(tab, way_back)
    assert (cards(tab), tab.panel("code"), tab.panel("stale")) == (*mine, "")
    expect(chosen(tab, "Target")).to_have_value("size")
    expect(chosen(tab, "Hold out")).to_have_value("random")
    press(tab, "Redo" if way_back == "Undo" else "Back to wrong.csv")
    assert list(cards(tab)) == ["a", "b", "c"]


def test_undo_steps_back_through_settings_models_and_closing(tab):
    linear = shop(tab)
    choose(tab, "Model", "trees")
    trees = train(tab)
    press(tab, "Reset")
    go(tab, "data")
    press(tab, "Close", "Undo", "Undo")
    assert (tab.text(".file-name"), tab.panel("headline"), tab.panel("stale")) == (
        "shop.csv",
        trees,
        "",
    )
    press(tab, "Undo")
    assert (tab.panel("headline"), "Out of date" in tab.panel("stale")) == (linear, True)
    press(tab, "Undo")
    assert (tab.panel("stale"), "model=linear" in tab.page.url) == ("", True)
    for _ in range(3):  # with no wait between them
        tab.press("Redo")
    tab.settle()
    assert (tab.panel("headline"), "model=trees" in tab.page.url) == ("", True)


def test_undo_stops_a_file_that_is_being_read_and_takes_back_nothing_else(tab):
    shop(tab)
    choose(tab, "Model", "trees")
    headline = train(tab)
    go(tab, "data")
    pick(tab, "long.csv", shop_csv(200_000), settle=False)
    press(tab, "Undo")
    assert (tab.text(".file-name"), tab.panel("headline")) == ("shop.csv", headline)
    assert tab.panel("stale") == ""
    expect(tab.page.get_by_role("button", name="Redo")).to_be_disabled()
    press(tab, "Undo")
    pick(tab, "letter.csv", b"Dear Sam\nThank you\nKim")
    press(tab, "Redo")  # a refused file is no change
    assert tab.panel("headline") == headline


def test_a_restart_keeps_current_apart_from_stale_and_names_a_lost_file(tab):
    shop(tab, "linear&seed=2")
    go(tab, "data")
    pick(tab, "long.csv", shop_csv(200_000), settle=False)
    tab.page.evaluate("tabtrain.restartEngine()")
    tab.wait(engine="ready")
    tab.settle()
    assert trouble(tab, "source").startswith("Python stopped while a file was being read")
    assert (tab.text(".file-name"), "Out of date" in tab.panel("stale")) == ("shop.csv", False)
    choose(tab, "Target", "size")
    assert "the target changed" in tab.panel("stale")
    press(tab, "Undo")
    assert "Out of date" not in tab.panel("stale")


def test_a_run_comes_back_with_its_kinds_and_the_typed_case_stays(tab):
    begin(tab)
    pick(tab, "kinds.csv", shop_csv(81))
    headline = train(tab)
    go(tab, "predict", "row")
    tab.type("size", "9.25")
    choose(tab, "colour", "teal")
    typed = tab.value("prediction")
    go(tab, "train")
    choose(tab, "Kind of colour", "text")
    train(tab)
    expect(tab.page.locator("[name='column:size']")).to_have_value("9.25")
    go(tab, "understand", "runs")
    assert "colour as text" in tab.rows("runs")[0][1]
    press(tab, "Bring back")
    assert (cards(tab)["colour"][0], tab.panel("stale")) == ("category", "")
    assert (tab.panel("headline"), tab.value("prediction")) == (headline, typed)


def test_a_drop_goes_to_the_step_that_is_shown_or_that_it_lands_on(tab):
    shop(tab)
    rows = '["size,colour\\n1,red\\n2,teal"]'
    for shown, onto in (("predict", "h1"), ("predict", ".bar"), ("data", "[data-tab=predict]")):
        go(tab, shown)
        saved = saved_by(tab, lambda onto=onto: drop(tab, "new.csv", rows, onto))
        assert (len(rows_of(saved)), tab.text(".file-name")) == (2, "shop.csv")
    drop(tab, "new.csv", rows, "[role=tab][data-tab=data]")
    tab.settle()
    assert tab.text(".file-name") == "new.csv"


def test_a_prediction_file_s_settings_do_not_reach_the_next(tab):
    shop(tab, "linear&seed=1")  # a new model, which has predicted no file
    go(tab, "predict", "file")
    tab.unfold("How to read that file")
    last_row = reading_field(tab, "batch", "last_row")
    last_row.fill("50")  # before any file, so it is for the first
    last_row.press("Tab")
    assert len(rows_of(predict_file(tab, shop_csv()))) == 49
    assert len(rows_of(predict_file(tab, shop_csv(70)))) == 70
    expect(last_row).to_have_value("")


def test_the_reading_settings_are_for_a_refused_file_until_it_is_given_up(tab):
    shop(tab)
    go(tab, "data")
    tab.unfold("Change how it is read")
    separator = reading_field(tab, "source", "separator")
    pick(tab, "letter.csv", b"Dear Sam\nThank you for the figures\nYours\nKim")
    separator.select_option(";")
    tab.settle()
    assert trouble(tab, "source").startswith("letter.csv was not read")
    assert (tab.panel("stale"), "separator" in tab.panel("code")) == ("", False)
    press(tab, "Show those of the loaded table")
    expect(separator).to_have_value("")
    separator.select_option(",")
    tab.settle()
    assert (tab.panel("stale"), "separator=','" in tab.panel("code")) == ("", True)


def test_a_forecast_s_choices_come_back_and_its_answers_stay_with_their_file(tab):
    tab.open("#/forecast")
    go(tab, "data")
    pick(tab, "shops.csv", shops(2))
    choose(tab, "Column to forecast", "sales")
    complete = tab.page.get_by_label("The last period is complete")
    complete.check()
    finished(tab)
    mine = tab.panel("headline"), tab.panel("code")
    for name, data in (("next month.csv", shops(3)), ("wrong.csv", OTHER)):
        pick(tab, name, data)
        expect(complete).not_to_be_checked()
        assert ("target='sales'" in tab.panel("code")) == (data is not OTHER)
        press(tab, "Undo")
        finished(tab)
        assert (tab.panel("headline"), tab.panel("code")) == mine


def test_on_a_phone_kept_models_the_grid_and_the_views_are_in_sight(new_tab):
    tab = new_tab(viewport=PHONE).open("#/table?model=linear")
    hint = tab.page.locator(".kept-hint")
    expect(hint).to_be_hidden()
    pick(tab, "shop.csv", b"A title that is skipped\n" + shop_csv())
    grid = tab.page.locator(".sheet-rows").bounding_box()
    last = tab.page.locator(".sheet-rows thead th", has_text="B").bounding_box()
    assert last["x"] + last["width"] < grid["x"] + grid["width"]
    train(tab)
    views = tab.page.locator("#tab-understand .views > :visible")
    assert len({each.bounding_box()["y"] for each in views.all()}) == 1
    go(tab, "keep")
    press(tab, "Keep in this browser")
    tab.page.reload()
    tab.wait(page="ready")
    expect(hint).to_have_text("This browser keeps 1 model of yours.")
    expect(hint).to_be_in_viewport()
