"""The main jobs in WebKitGTK. `build.py test --browser webkit` runs them."""

from urllib.parse import quote

import numpy as np
import pytest
from selenium.webdriver import ActionChains

from tests.browser.support import BURST_OF_CHANGES, Host
from tests.webkit.support import Window, launch


@pytest.fixture(scope="module")
def module_window(site):
    host = Host(site)
    with launch() as driver:
        yield Window(driver, host)
    host.stop()


@pytest.fixture
def window(module_window):
    yield module_window
    assert module_window.script("return errors.splice(0)") == []


def run(window, code):
    window.open(f"#/console?code={quote(code)}").wait(run="idle")
    window.train("Run")
    return window.text("[role=log]")


def test_the_line_settles_on_clicked_points(window):
    canvas = window.open("#/").find("#fit-canvas")
    for offset in ((-150, 60), (0, 30), (160, -70)):
        ActionChains(window.driver).move_to_element_with_offset(canvas, *offset).click().perform()
    window.until("location.hash.split(';').length === 3")
    window.until("!document.querySelector('[data-waiting]')")
    window.wait(run="done")
    spelled = window.script("return new URLSearchParams(location.hash.slice(2)).get('points')")
    x, y = np.array([point.split(",") for point in spelled.split(";")], float).T
    assert window.value("slope") == pytest.approx(np.polyfit(x, y, 1)[0], abs=1e-3)


def test_a_burst_of_changes_ends_in_the_address(window):
    window.open("#/fire").script(BURST_OF_CHANGES)
    window.until("location.hash === '#/fire?epochs=250'")


def test_the_spiral_is_learned(window):
    window.open("#/playground?data=spiral&pace=max&epochs=200").train()
    assert window.value("accuracy") >= 0.97


def test_stop_ends_a_loop(window):
    window.open(f"#/console?code={quote('while True: print(1)')}").press("Run")
    window.until("document.querySelector('[role=log]').textContent")
    window.press("Stop")
    window.wait(run="idle")
    assert run(window, "import tabtrain as tt; float(tt.tensor(2) * 3)") == "6.0\n"


def test_routes_and_modules_that_were_never_opened_work_offline(window):
    window.open("#/").wait(offline="ready")
    window.host.stop()
    try:
        window.reload().open("#/digits?pace=max&epochs=1").train()
        assert window.value("accuracy") > 0.85
        window.open("#/table?sample=penguins&model=linear").train()
        assert window.value("accuracy") > 0.95
        assert run(window, "import numpy.fft, tomllib; len(numpy.fft.fft([1, 2]))") == "2\n"
    finally:
        window.host.start()


def test_the_sample_is_forecast(window):
    window.open("#/forecast?sample=turnover").wait(run="done")
    assert "typically off by 2, or about 2%" in window.text("[data-panel=headline]")


def test_made_up_pictures_are_learned_and_one_is_decoded_again(window):
    window.open("#/pictures").train("Show me, with made-up pictures")
    assert window.value("accuracy") == 1
    window.script("document.querySelector('.class-card .thumbnail').click()")
    window.until("document.querySelector('[data-mode=example] [data-guessed]')")
    assert window.text(".guesses span") == "Ball"
