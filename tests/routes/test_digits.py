import json

import pytest

from tests.drawn.handwriting import STYLES, written
from tests.engine.support import Driver, printed_by, setup_for

VIEWS = ("pad", "seen", "chances", "reading", "accuracy", "loss", "weights", "confusion")
VIEWS += ("mistakes", "code")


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


def test_nothing_is_pretrained(spare):
    read(spare.open(setup_for("#/digits")), written(STYLES[3][0]))
    assert spare.readouts["accuracy"] < 0.25
    assert "prediction" not in spare.readouts
    assert spare.panels["seen"]
    assert spare.control("step").work().readouts["epoch"] == 1
    assert spare.readouts["prediction"] == 3


@pytest.mark.parametrize("query", ["layers=16", "layers=&distort=0&optimizer=adam&batch=300"])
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
