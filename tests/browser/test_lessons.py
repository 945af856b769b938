import pytest
from playwright.sync_api import expect

from tests.engine.support import Driver


def values(tab, *names):
    return [tab.value(name) for name in names]


@pytest.mark.main_job
def test_descent_steps_once_and_ends_on_the_best_line(tab):
    tab.open("#/descent?m=1&b=0&pace=max")
    tab.press("Step")
    tab.settle()
    assert tab.value("epoch") == 1
    (_, before, gradient, _, after), *_ = tab.rows("arithmetic")
    assert float(after) == pytest.approx(float(before) - 0.01 * float(gradient), abs=1e-4)
    assert tab.value("slope") == pytest.approx(float(after), abs=1e-4)
    tab.train("Resume")
    assert values(tab, "slope", "intercept", "loss") == pytest.approx(
        [0.2516, 0.7988, 0.1539], abs=5e-5
    )


def test_descent_diverges_and_starts_again_where_one_clicks(tab):
    tab.open("#/descent?rate=0.0225&pace=max")
    tab.train(until="diverged")
    assert "below 0.0221" in tab.text('[data-problem=""]')
    tab.click_at(0.8, 0.7, "[data-panel=surface] canvas")
    tab.settle()
    assert f"m={tab.value('slope'):g}&b={tab.value('intercept'):g}" in tab.page.url
    assert (tab.value("epoch"), tab.text('[data-problem=""]')) == (0, "")


def test_the_neuron_needs_training_and_not_data(tab):
    for epochs, expected in ((500, 23.516), (1000, 23.083), (5000, 23.000)):
        tab.open(f"#/neuron?epochs={epochs}&pace=max").train()
        assert tab.value("prediction") == pytest.approx(expected, abs=5e-4)
    tab.type("Examples: x and y, a pair to a line", "x;y\n1;2,5\n2;2\n3;1,5")
    tab.train()
    tab.type("Predict for x", "-1,5")
    assert tab.value("prediction") == pytest.approx(3.75, abs=1e-3)


def test_iris(tab):
    tab.open("#/iris?pace=max&seed=7").train()
    assert tab.value("loss") == pytest.approx(0.2584, rel=0.01)
    assert values(tab, "slope", "intercept") == pytest.approx([0.774, -3.524], rel=0.05)
    tab.train("Fit the classifier")
    assert tab.value("accuracy") >= 0.9
    assert sum(int(cell) for row in tab.rows("confusion")[:3] for cell in row[1:4]) == 30
    tab.type("Sepal length (cm)", "5")
    tab.type("Petal length (cm)", "1,4")
    tab.type("Petal width (cm)", "0.2")
    assert tab.text("output[name=prediction]") == "setosa"


@pytest.mark.main_job
def test_fire_gives_the_desktop_s_numbers_however_it_is_paused(tab):
    tab.open("#/fire?epochs=40")
    assert tab.rows("summary")[-1] == ["Total", "", "481"]
    # The page presses Pause itself, so that a slow machine cannot miss the run.
    tab.page.evaluate("""() => {
        const epoch = document.querySelector("output[name=epoch]");
        new MutationObserver((changes, observer) => {
            if (epoch.dataset.value < 5) return;
            observer.disconnect();
            document.querySelector("[data-action=train]").click();
        }).observe(epoch, { attributes: true });
    }""")
    tab.train(until="paused")
    tab.settle()
    paused_at = tab.value("epoch")
    tab.page.wait_for_timeout(300)
    assert 0 < tab.value("epoch") == paused_at < 40
    tab.press("Learn")
    tab.page.get_by_role("link", name="Fit a line", exact=True).click()
    tab.page.go_back()
    tab.wait(route="fire", run="paused")
    tab.train("Resume")
    names = ("loss", "val-loss", "test-loss", "test-error")
    native = Driver("#/fire?epochs=40").train().readouts
    assert values(tab, *names) == pytest.approx([native[name] for name in names], rel=1e-3)
    assert "no better than always zero" in tab.panel("verdict")

    tab.type("Temperature (°C)", "45")
    assert tab.value("prediction") >= 0
    assert "Temperature is outside the training range" in tab.panel("caution")
    tab.type("Temperature (°C)", "warm")
    assert tab.value("prediction") is None
    assert "Temperature must be a number" in tab.text("[data-problem=predict]")


def test_a_double_click_starts_one_run(tab):
    tab.open("#/fire?epochs=5000")
    tab.page.get_by_role("button", name="Train", exact=True).dblclick()
    tab.settle()
    tab.wait(run="running")
    tab.train("Reset", until="idle")


def test_a_changed_setting_clears_the_result_and_a_bad_one_blocks_training(tab):
    tab.open("#/fire?pace=max&epochs=5").train()
    tab.type("Hidden layers", "8")
    tab.wait(run="idle")
    assert (tab.value("test-loss"), tab.panel("verdict")) == (None, "")
    assert tab.rows("runs")[-1][1] == "12-20-10-1"
    tab.type("Learning rate", "-1")
    assert "from 0.0001 to 10" in tab.text("#set-rate-problem")
    tab.train(until="idle")
    tab.type("Learning rate", "9,5")
    tab.train(until="diverged")
    assert "Lower the learning rate" in tab.text('[data-problem=""]')


def test_a_full_speed_run_needs_no_frames_or_timers(tab):
    """A background tab gets no animation frames, and its timers stall."""
    tab.open("#/fire?pace=max&epochs=300")
    stall = """() => { const kept = { requestAnimationFrame, setTimeout };
        self.resume = () => Object.assign(self, kept);
        self.requestAnimationFrame = self.setTimeout = () => 0; }"""
    scopes = (tab.page, tab.page.workers[0])
    tab.page.get_by_role("button", name="Train", exact=True).focus()
    for scope in scopes:
        scope.evaluate(stall)
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("html")).to_have_attribute("data-run", "done")
    for scope in scopes:
        scope.evaluate("resume() && 0")
    assert tab.value("epoch") == 300


def test_reduced_motion_goes_straight_to_the_result(tab):
    tab.page.emulate_media(reduced_motion="reduce")
    tab.open("#/descent?steps=300")
    tab.page.evaluate("""() => {
        window.pictures = 0;
        const epoch = document.querySelector("output[name=epoch]");
        new MutationObserver(() => pictures++).observe(epoch, { childList: true });
    }""")
    tab.train()
    tab.page.emulate_media(reduced_motion="no-preference")
    assert (tab.value("epoch"), tab.page.evaluate("pictures") <= 4) == (300, True)


def test_the_check_against_the_paper(new_tab):
    tab = new_tab()  # its own, since a second worker stays for a while
    tab.page.set_default_timeout(120_000)
    tab.open("#/fire").train("Check against the paper")
    ours = {row[0]: row[1] for row in tab.rows("paper")}
    assert float(ours["Naive (the mean)"]) == pytest.approx(18.61, abs=0.03)
    assert float(ours["Linear regression"]) == pytest.approx(13.01, abs=0.03)
    assert ours["Always zero"] == "12.85"
    worst_run = float(tab.panel("conclusion").split(" to ")[1].split()[0])
    assert worst_run < 13.2


def test_start_up_compiles_no_source_and_the_page_has_no_numpy(tab):
    tab.open("#/fire?pace=max&epochs=1").train()
    from_source = """import sys; " ".join(name for name, module in sys.modules.items()
        if str(getattr(getattr(module, "__spec__", None), "origin", "")).endswith(".py"))"""
    on_page = "(code) => pyodide.runPython(code)"
    assert (tab.python(from_source), tab.page.evaluate(on_page, from_source)) == ("", "")
    assert tab.page.evaluate(on_page, "'numpy' in sys.modules") is False
    assert len(tab.page.workers) == 1
