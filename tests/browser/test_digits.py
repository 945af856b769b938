import pytest

import tabtrain as tt
from tests.drawn.handwriting import STYLES, written

PAD = "#pad-canvas"
PLACES = [(0.9, (0.5, 0.5)), (0.2, (0.8, 0.2)), (0.45, (0.25, 0.7))]  # size and centre


@pytest.fixture(scope="module")
def trained(module_tab):
    tab = module_tab.open("#/playground")
    assert not [path for path in tab.host.requests if "digits.bin" in path]
    tab.open("#/digits?pace=max").train()
    return tab


@pytest.mark.main_job
def test_the_defaults_pass_97_percent(tab, trained):
    assert tab.value("accuracy") >= 0.97
    assert tab.page.locator("[data-panel=weights][data-filled]").count() == 1
    assert len(tab.rows("confusion")) == 11


@pytest.mark.main_job
def test_model_made_strokes_are_read_small_large_and_off_centre(tab, trained):
    """The strokes are model-made, in three styles for each digit: no person wrote them."""
    mouse, misread = tab.page.mouse, []
    for digit, styles in STYLES.items():
        for index, style in enumerate(styles):
            tab.press("Clear")
            (left, bottom), (right, _) = tab.spot(0, 0, PAD), tab.spot(1, 1, PAD)
            side = right - left
            for stroke in written(style, *PLACES[(digit + index) % 3]):
                first, *rest = [(left + x * side, bottom - y * side) for x, y in stroke]
                mouse.move(*first)
                mouse.down()
                for point in rest:
                    mouse.move(*point)
                mouse.up()
            tab.settle()
            if tab.value("prediction") != digit:
                misread.append((digit, index, tab.value("prediction")))
    assert len(misread) <= 1, misread


def test_it_reads_while_a_finger_draws(tab, trained):
    tab.press("Clear")
    for kind, y in (("pointerdown", 0.9), ("pointermove", 0.5), ("pointermove", 0.1)):
        x, y = tab.spot(0.3, y, PAD)
        touch = {"clientX": x, "clientY": y, "pointerType": "touch", "isPrimary": True}
        tab.page.dispatch_event(PAD, kind, touch)
    tab.settle()
    assert tab.value("prediction") == 1
    tab.page.dispatch_event(PAD, "pointercancel", touch)


def test_the_keyboard_draws_and_picks_images(tab, trained):
    tab.page.locator(PAD).focus()
    for key in ["Delete", "Enter", *["ArrowRight"] * 4, *["ArrowDown"] * 7, "Enter"]:
        tab.page.keyboard.press(key)
    tab.settle()
    assert tab.value("prediction") == 7
    tab.type("Or a test image, 1 to 2000", "2")
    tab.press("Next image")
    tab.settle()
    assert tab.panel("reading") == "Test image 3 is labelled 0. The network reads 0."


def test_a_new_network_keeps_the_drawing_but_not_the_reading(tab, trained):
    tab.press("Reset")
    tab.settle()
    assert tab.value("prediction") is None
    assert tab.page.locator("[data-panel=seen][data-filled]").count() == 1


def test_a_convolutional_network_shows_its_maps_learns_a_label_and_downloads(tab, trained):
    tab.open("#/digits?pace=max")
    tab.page.get_by_label("Convolutional").check()
    assert "network=conv" in tab.page.url
    tab.open("#/digits?network=conv&epochs=1&pace=max").train()
    assert tab.value("accuracy") > 0.97
    tab.page.locator(PAD).focus()
    for key in ["Delete", "Enter", *["ArrowDown"] * 7, "Enter"]:
        tab.page.keyboard.press(key)
    tab.settle()
    assert tab.value("prediction") == 1
    assert tab.page.locator(".inside [data-filled]:visible").count() == 5
    tab.press("7")
    tab.settle()
    assert tab.value("prediction") == 7
    with tab.page.expect_download():
        tab.press("ONNX")
    assert 'InferenceSession("digits.onnx")' in tab.page.locator(".keep pre").inner_text()
    with tab.page.expect_download() as download:
        tab.press("Tabtrain")
    _, (images, digits) = tt.datasets.digits()
    found = tt.load(download.value.path()).predict(images).argmax(axis=1)
    assert (found == digits).mean() == pytest.approx(tab.value("accuracy"), abs=0.001)
