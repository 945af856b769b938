"""What the lessons say is true, is said in time, and goes when its cause does."""

import re

import pytest
from playwright.sync_api import expect

TABLE = "Examples: x and y, a pair to a line"
PROBLEM = '[data-problem=""]'


def test_a_fire_run_that_diverges_gets_no_score(tab):
    for query, words in (("log=1&rate=1", "its loss rose from"), ("rate=10", "in epoch 1")):
        tab.open(f"#/fire?{query}&pace=max").train(until="diverged")
        assert words in tab.text(PROBLEM)
        assert (tab.panel("verdict"), tab.value("test-error")) == ("", None)
        assert (tab.rows("baselines"), tab.rows("runs")[-1][2]) == ([], "diverged")
        assert (tab.value("prediction"), "diverged" in tab.panel("caution")) == (None, True)


def test_the_fire_lesson_names_its_three_sets_and_a_rainy_day_has_a_range(tab):
    tab.open("#/fire?pace=max").train()
    assert "330 rows to learn from, 83 to validate and 104 to test" in tab.text(".status")
    tab.type("Rain (mm in 30 min)", "2")
    low, high = re.search(r"between (\S+) and (\S+) ha", tab.panel("caution")).groups()
    assert float(high) > float(low) + 1


def test_the_fire_form_marks_the_fields_that_are_not_used(tab):
    tab.open("#/fire?preset=best&epochs=1")
    assert "1 epoch," in tab.text(".status")
    enabled = tab.page.locator("form [name]:enabled")
    assert enabled.evaluate_all("all => all.map((each) => each.name)") == (
        ["temp", "RH", "wind", "rain"]
    )
    expect(tab.page.get_by_text("greyed out")).to_be_visible()
    tab.page.get_by_label("Setup").select_option("tutorial")
    assert enabled.count() == 12
    expect(tab.page.get_by_text("greyed out")).to_be_hidden()


def test_stepping_uphill_is_called_that_within_a_few_steps(tab):
    tab.open("#/descent?rate=0.025").unfold("Show the code")
    caveat = tab.page.get_by_text("The run on this page has not finished")
    expect(caveat).to_be_hidden()
    first, warned = tab.value("loss"), 0
    while not tab.text(PROBLEM):
        assert tab.value("loss") < 1000 * first
        warning = "may be diverging" in tab.text("[data-problem=course]")
        assert warning == (tab.value("loss") > 4 * first)
        assert caveat.is_visible() == (tab.value("epoch") > 0)
        warned += warning
        tab.press("Step")
        tab.settle()
    assert warned
    assert tab.text("[data-problem=course]") == ""
    tab.wait(run="diverged")


def test_the_neuron_s_advice_can_be_followed(tab):
    tab.open("#/neuron?pace=max").type(TABLE, "\n".join(f"{x} {7 - 4 * x}" for x in range(1, 7)))
    tab.train()
    sentence = tab.text(".status").replace("\xa0", " ")
    assert "short of the least-squares line, y = −4.000x + 7.000" in sentence
    assert "Train for longer" in sentence

    tab.type(TABLE, "\n".join(f"{2000 + x} {3 * x}" for x in range(0, 25, 5)))
    tab.train(until="diverged")
    assert "Tick “Standardise x first”" in tab.text(PROBLEM)
    assert "rate" not in tab.text(PROBLEM)
    tab.unfold()
    tab.page.get_by_label("Standardise x first").check()
    tab.train()
    assert tab.value("slope") == pytest.approx(3, rel=1e-3)


def test_a_refused_value_stops_only_its_own_bench_and_only_while_it_shows(tab):
    tab.open("#/iris?pace=max").type("Batch size", "0")
    tab.train("Fit the classifier")
    tab.type("Sepal length (cm)", "50")
    assert tab.panel("caution").startswith("Sepal length is outside")

    tab.open("#/playground?data=wave&epochs=5&pace=max").type("Degree", "25")
    tab.page.get_by_label("Fit with").select_option("network")
    tab.train()


def test_the_limit_on_points_is_shown_for_as_long_as_it_holds(tab):
    points = ";".join(f"{n % 30 / 10},{n // 30 / 10},{n % 2}" for n in range(600))
    tab.open(f"#/playground?data=paint&points={points}").train(until="running")
    tab.click_at(0.1, 0.1, "#plane-canvas")
    tab.train("Pause", until="paused")
    tab.settle()
    expect(tab.page.get_by_text("at most 600 points")).to_be_in_viewport()
    tab.press("Clear")
    expect(tab.page.get_by_text("at most 600 points")).to_be_hidden()


def test_only_painted_classes_are_learned(tab):
    points = ";".join(f"{x / 10},{y},{kind}" for x in range(20) for y, kind in ((-1, 0), (1, 3)))
    tab.open(f"#/playground?data=paint&epochs=20&pace=max&points={points}").train()
    assert [row[0] for row in tab.rows("confusion")] == ["A", "D", "Precision"]
    assert tab.value("accuracy") == 1


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_a_higher_loss_is_darker(tab, scheme):
    tab.page.emulate_media(color_scheme=scheme)
    tab.open(f"#/descent?m=0&b=0&seed={len(scheme)}")
    valley, wall = tab.page.locator("[data-panel=surface] canvas").evaluate(
        """(canvas) => [0.43, 0.93].map((x) => canvas.getContext("2d")
            .getImageData(x * canvas.width, 0.53 * canvas.height, 1, 1).data[1])"""
    )
    assert valley > wall + 30
    assert "darker is higher" in tab.text("[data-panel=surface] figcaption")


def test_notices_about_a_link_go_with_the_link(tab):
    tab.page.goto(f"{tab.host.url}#/nowhere?rate=99")
    notices = tab.page.locator("#unknown-route:visible, .link-problems:not(:empty)")
    expect(notices).to_have_count(2)
    tab.click_at(0.5, 0.5)
    expect(notices).to_have_count(0)
    tab.page.locator("#fit-canvas").press("ArrowUp")
    expect(tab.page.get_by_text("Cursor at")).to_be_visible()
    tab.page.keyboard.press("Tab")
    expect(tab.page.get_by_text("Cursor at")).to_be_hidden()


def test_a_click_beside_the_loss_surface_does_not_start_again(tab):
    surface = "[data-panel=surface] canvas"
    tab.open("#/descent?pace=max").train()
    tab.click_at(0.9, 0.98, surface)  # on its key
    assert "m=" not in tab.page.evaluate("location.hash")
    tab.click_at(0.5, 0.5, surface)
    assert "m=" in tab.page.evaluate("location.hash")


def test_noise_is_offered_only_for_generated_points(tab):
    expect(tab.open("#/playground").page.get_by_label("Noise", exact=True)).to_be_visible()
    expect(
        tab.open("#/playground?data=paint").page.get_by_label("Noise", exact=True)
    ).to_be_hidden()
