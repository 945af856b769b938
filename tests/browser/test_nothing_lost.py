"""Links and changes of data leave what the visitor made, or offer a way back to it."""

import pytest
from playwright.sync_api import expect

TABLE = "Examples: x and y, a pair to a line"


def follow(tab, name):
    tab.page.get_by_role("link", name=name, exact=True).click()
    tab.settle()


def address(tab):
    return tab.page.evaluate("location.hash")


@pytest.mark.parametrize(
    ("route", "link", "ending"),
    [
        ("descent?optimizer=adam&", "0.0225", "diverged"),
        ("iris?epochs=5&", "Turn that off", "done"),
        ("playground?l2=1&fit=network&", "polynomial of degree 12", "done"),
    ],
)
def test_a_link_in_the_text_shows_its_experiment_and_starts_it(tab, route, link, ending):
    tab.open(f"#/{route}pace=max")
    follow(tab, link)
    expect(tab.page.locator("[data-panel] canvas").first).to_be_in_viewport(ratio=1)
    expect(tab.page.locator("[data-action=train]").first).to_be_focused()
    tab.wait(run=ending)
    assert "overfitting" in tab.text(".status") or "playground" not in route
    tab.press("Read on")
    expect(tab.page.get_by_role("link", name=link, exact=True)).to_be_in_viewport()


def test_a_link_keeps_a_typed_table_and_the_trained_run_comes_back(tab):
    tab.open("#/neuron?pace=max").type(TABLE, "1 3\n2 -1\n3 -5")
    tab.train()
    mine = address(tab), tab.value("prediction"), tab.rows("log")
    for link, epochs in (("1,000 epochs", 1000), ("5,000", 5000)):
        follow(tab, link)
        tab.wait(run="done")
        assert tab.value("epoch") == epochs
    assert tab.value("prediction") == pytest.approx(-33, abs=0.01)
    tab.press("Back to mine")
    tab.settle()
    assert (address(tab), tab.value("prediction"), tab.rows("log")) == mine
    expect(tab.page.locator(".from-text")).to_be_hidden()

    follow(tab, "5,000")
    tab.page.go_back()
    expect(tab.page.locator("output[name=epoch]")).to_have_text("500")
    expect(tab.page.get_by_role("link", name="5,000", exact=True)).to_be_in_viewport()
    assert (address(tab), tab.value("prediction"), tab.rows("log")) == mine


def test_next_and_the_home_page_lead_back_to_a_trained_model(tab):
    tab.open("#/fire?preset=best&pace=max").train()
    error = tab.value("test-error")
    for route, link in (
        ("Mini-batches and Adam", "Next: Forest fires"),
        ("Fit a line", "Forest fires Train"),
    ):
        tab.press("Learn")
        follow(tab, route)
        tab.page.get_by_role("link", name=link).click()
        tab.wait(route="fire", run="done")
        assert tab.value("test-error") == error


def test_other_data_keeps_the_playground_s_settings_and_paintings(tab):
    tab.open("#/playground?layers=6,3")
    tab.page.get_by_label("Activation").select_option("sigmoid")
    tab.type("Noise", "0.2")
    tab.type("Learning rate", "0.3")
    tab.click_at(0.5, 0.5, "#plane-canvas")
    painted = address(tab)
    assert "points=" in painted
    data = tab.page.get_by_label("Data", exact=True)
    for name in ("xor", "spiral"):  # the first suggests these very layers
        data.select_option(name)
    assert address(tab) == (
        "#/playground?data=spiral&noise=0.2&layers=6,3&activation=sigmoid&optimizer=sgd&rate=0.3"
    )
    tab.page.reload()
    tab.wait(page="ready", engine="ready")
    data.select_option("circle")
    assert address(tab) == painted

    tab.press("Clear")
    for name in ("xor", "circle"):
        data.select_option(name)
    assert "points=" not in address(tab)
