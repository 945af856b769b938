import json

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.routes.digits.messages import DownloadNetwork, TeachDigit
from tests.drawn.handwriting import STYLES, written
from tests.engine.support import Driver, printed_by, setup_for

VIEWS = ("pad", "seen", "chances", "reading", "accuracy", "loss", "weights", "confusion")
VIEWS += ("mistakes", "code", "taught", "filters1", "filters2", "maps1", "pooled1", "maps2")


def read(driver, strokes=(), image=""):
    return driver.ask("read", {"strokes": json.dumps(strokes), "image": image})


@pytest.fixture(scope="module")
def trained():
    return Driver("#/digits?seed=1", VIEWS).train()


@pytest.fixture(scope="module")
def spare():
    """A driver that keeps the unpacked images from one setup to the next."""
    return Driver("#/digits", views=VIEWS)


def test_the_defaults_pass_97_percent(trained):
    accuracy = trained.readouts["accuracy"]
    assert accuracy >= 0.975
    rows = trained.panels["confusion"].rows
    assert sum(int(rows[digit][digit + 1]) for digit in range(10)) / 2000 == accuracy
    assert trained.panels["mistakes"].summary.startswith(f"{round(2000 * (1 - accuracy))} test")
    assert trained.panels["accuracy"].marks[0].x[-1] == trained.readouts["epoch"] == 12


def test_model_made_handwriting_is_read_at_any_slant(trained):
    looks = [(-0.2, 1.2), (0, 0.75), (0.3, 1)]
    results = [
        read(trained, written(style, slant=slant, width=width, shake=2.5)).readouts["prediction"]
        == digit
        for digit, styles in STYLES.items()
        for style in styles
        for slant, width in looks
    ]
    assert sum(results) >= 87


def test_a_test_image_can_be_picked(trained):
    assert read(trained, image="1").panels["reading"].text == (
        "Test image 1 is labelled 7. The network reads 7."
    )
    for text in ("0", "2001", "1.5", "seven"):
        assert "from 1 to 2000" in read(trained, image=text).last.problems["read"]
        assert "prediction" not in trained.readouts
    assert read(trained).panels["seen"] is None


def test_a_misread_digit_is_learned_and_the_network_downloads_with_it(spare):
    def taught(digit):
        spare.request(TeachDigit(digit))
        return spare.panels["taught"].text

    seven = written(STYLES[7][0])
    read(spare.open(setup_for("#/digits?epochs=2")), seven)
    assert (taught(1), spare.request(DownloadNetwork("onnx"))) == ("Train the network first.", None)
    before = spare.train().readouts["accuracy"]
    assert spare.readouts["prediction"] == 7
    assert taught(1).startswith("It now gives your 1 a probability of ")
    assert spare.readouts["prediction"] == 1
    assert before - 0.1 < spare.readouts["accuracy"] != before
    assert "also learned from your digits" in spare.panels["code"].text
    file = spare.request(DownloadNetwork("tabtrain"))
    _, (images, digits) = tt.datasets.digits()
    found = tt.load(file.content).predict(images).argmax(axis=1)
    assert (found == digits).mean() == spare.readouts["accuracy"]
    read(spare, image="1")
    assert "must not learn from a test image" in taught(7)


def test_the_maps_are_the_convolutions_of_the_digit(spare):
    read(spare.open(setup_for("#/digits?network=conv&filters=2,3")), [[(0.5, 0.1), (0.5, 0.9)]])
    sides = {"filters1": 2 * 6, "filters2": 3 * 6, "maps1": 2 * 24, "pooled1": 2 * 12, "maps2": 24}
    assert {name: spare.panels[name].marks[0].columns for name in sides} == sides
    # An upright line lights up only the middle of each map.
    levels = np.frombuffer(spare.panels["maps1"].marks[0].cells, np.uint8).reshape(24, 2, 24) % 128
    assert levels[..., 8:16].any()
    assert not levels[..., :6].any()
    assert read(spare).panels["maps1"] is None


def test_nothing_is_pretrained(spare):
    read(spare.open(setup_for("#/digits")), written(STYLES[3][0]))
    assert spare.readouts["accuracy"] < 0.25
    assert "prediction" not in spare.readouts
    assert spare.panels["seen"]
    assert spare.control("step").work().readouts["epoch"] == 1
    assert spare.readouts["prediction"] == 3


@pytest.mark.parametrize(
    "query",
    ["layers=16", "layers=&distort=0&optimizer=adam&batch=300", "network=conv&filters=2&layers="],
)
def test_the_code_prints_the_pages_numbers(spare, query):
    readouts = spare.open(setup_for(f"#/digits?epochs=2&{query}")).train().readouts
    assert printed_by(spare.panels["code"].text).splitlines()[-3:] == [
        f"loss {readouts['loss']:.4g}",
        f"test loss {readouts['test-loss']:.4g}",
        f"accuracy {readouts['accuracy']:.1%}",
    ]


def test_a_rate_that_is_far_too_high_is_explained(spare):
    spare.open(setup_for("#/digits?rate=10&epochs=1&layers=32,32,32")).train()
    assert spare.last.state == "diverged"
    assert "Lower the learning rate" in spare.last.problems[""]
