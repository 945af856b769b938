import re

import pytest

from tabtrain.page.charts.geometry import Picture, lay_out
from tabtrain.page.charts.network import fitted
from tabtrain.protocol.panels import Label, Raster, Segments
from tabtrain.routes.playground.messages import TASKS
from tests.engine.support import Driver, printed_by, setup_for

VIEWS = ("plane", "network", "loss", "confusion", "code")
CORNERS = ";".join(
    f"{x + step / 10:.1f},{y},{kind}"
    for kind, (x, y) in enumerate([(-2, 2), (1, 2), (-2, -2), (1, -2)])
    for step in range(12)
)


def opened(query):
    return Driver(f"#/playground?{query}", VIEWS)


def revise(driver, before, after):
    earlier, setup = (setup_for(f"#/playground?{query}") for query in (before, after))
    assert setup.continues(earlier)
    return driver.open(setup, fresh=False)


def marks(driver, panel, kind):
    return [mark for mark in driver.panels[panel].marks if isinstance(mark, kind)]


@pytest.mark.parametrize("query", ["data=circle", "data=xor", "data=blobs", "data=spiral&seed=1"])
def test_each_set_of_classes_is_learned_by_its_defaults(query):
    driver = opened(f"{query}&epochs=130").train()
    assert driver.readouts["accuracy"] >= 0.97
    (a, b, _), (c, d, _) = (row[1:] for row in driver.panels["confusion"].rows[:2])
    assert (int(a) + int(d)) / sum(map(int, (a, b, c, d))) == driver.readouts["accuracy"]


@pytest.mark.parametrize("data", ["plane", "bumps"])
def test_each_surface_is_learned_by_its_defaults(data):
    driver = opened(f"data={data}&epochs=100")
    before = driver.readouts["test-loss"]
    assert driver.train().readouts["test-loss"] < min(before / 10, 0.03)
    assert "accuracy" not in driver.readouts


def test_a_high_degree_overfits():
    low, high = (opened(f"data=wave&degree={n}&epochs=300").train() for n in (5, 12))
    assert high.readouts["loss"] < low.readouts["loss"] / 2
    assert high.readouts["test-loss"] > low.readouts["test-loss"] * 2
    assert ["overfitting" in each.last.status for each in (low, high)] == [False, True]


@pytest.mark.parametrize(
    "query",
    [
        "epochs=5&features=x,yy,sinx&l1=0.001&l2=0.01&optimizer=momentum&seed=3",
        f"data=paint&epochs=9&points={CORNERS}",
        f"data=paint&epochs=9&points={';'.join(CORNERS.split(';')[24:])}",
        "data=plane&rate=0.03&settle=1",
        "data=wave&epochs=20&points=0.5,2,0",
        "data=curve&fit=network&epochs=20&points=-1,1,0;2,0.5,0",
    ],
)
def test_the_code_prints_the_pages_numbers(query):
    driver = opened(query).train()
    formats = {"epoch": "d", "loss": ".4g", "test-loss": ".4g", "accuracy": ".1%"}
    assert printed_by(driver.panels["code"].text).splitlines() == [
        f"{name.replace('-', ' ')} {value:{formats[name]}}"
        for name, value in driver.readouts.items()
    ]


def test_a_run_stops_when_the_loss_settles():
    driver = opened("data=plane&rate=0.03&settle=1").train()
    assert 30 < driver.readouts["epoch"] < 100
    assert "settled" in driver.last.status


def test_a_run_goes_on_from_its_weights_under_a_new_rate():
    driver = opened("epochs=40").train()
    loss = driver.readouts["loss"]
    revise(driver, "epochs=40", "epochs=40&rate=0.0001&batch=100")
    assert (driver.last.state, driver.readouts["loss"]) == ("paused", loss)
    assert driver.train().readouts["epoch"] == 80
    assert loss * 0.98 < driver.readouts["loss"] < loss
    assert "after Reset" in driver.panels["code"].text


def test_a_new_shape_starts_over():
    earlier = setup_for("#/playground")
    for query in ("layers=4,3", "seed=1", "features=x", "share=50", "optimizer=adam", "data=xor"):
        assert not setup_for(f"#/playground?{query}").continues(earlier)


def test_classes_can_be_painted_into_a_run():
    two = ";".join(CORNERS.split(";")[:24])
    queries = [f"data=paint&epochs=40&points={points}" for points in ("", two, CORNERS)]
    driver = opened(queries[0])
    assert "nothing to learn" in driver.last.status
    learned = revise(driver, *queries[:2]).train().readouts["loss"]
    revise(driver, *queries[1:])
    assert len(driver.panels["confusion"].rows) == 5
    assert revise(driver, queries[2], queries[1]).readouts["loss"] == learned
    assert revise(driver, *queries[1:]).train().readouts["accuracy"] == 1


def test_the_picture_is_the_right_way_up():
    driver = opened(f"data=paint&epochs=40&points={CORNERS}").train()
    (picture,) = marks(driver, "plane", Raster)
    corners = (0, picture.columns - 1, -picture.columns, -1)
    assert [picture.cells[corner] // 64 for corner in corners] == [0, 1, 2, 3]


def test_divergence_is_explained():
    driver = opened("data=plane&rate=3").train()
    assert driver.last.state == "diverged"
    assert "Lower the learning rate, to 0.01" in driver.last.problems[""]


def test_a_run_that_ends_far_worse_than_it_began_has_diverged():
    # With hidden layers such a run is chaotic, and the last bit of a sum decides where it ends.
    driver = opened("data=bumps&layers=&optimizer=adam&rate=10&batch=100&epochs=1").train()
    assert driver.last.state == "diverged"
    assert "far worse than it began" in driver.last.problems[""]


def test_a_network_that_cannot_learn_says_so():
    assert "guessing" in opened("activation=linear&epochs=10").train().last.status


def test_the_diagram_draws_every_weight_by_sign_and_summarises_wide_layers():
    driver = opened("layers=5,3")
    edges = marks(driver, "network", Segments)
    assert sum(len(each.x) for each in edges) == 2 * 5 + 5 * 3 + 3 * 2
    negative = int(re.search(r"(\d+) are negative", driver.panels["network"].summary)[1])
    assert sum(len(each.x) for each in edges if each.dashed) == negative
    wide = opened("layers=64,64")
    assert sum(len(each.x) for each in marks(wide, "network", Segments)) == 16 + 64 + 16
    assert [label.text for label in marks(wide, "network", Label)].count("+56") == 2


@pytest.mark.parametrize("size", [(730, 330), (310, 270)])
@pytest.mark.parametrize("layers", ["", "4,2", "8,8,8,8,8,64"])
def test_the_diagram_fits_any_canvas_with_square_cells(layers, size):
    scene = lay_out(fitted(opened(f"layers={layers}").panels["network"], *size), *size)
    pictures = [mark for mark in scene.marks if isinstance(mark, Picture)]
    assert len(pictures) == 2 + len(re.findall(r"\d+", layers))
    for raster, (left, top, width, height) in pictures:
        assert width / height == pytest.approx(raster.columns**2 / len(raster.cells))
        assert 0 < left < left + width < size[0]
        assert 0 < top < top + height < size[1]


@pytest.mark.parametrize("data", TASKS)
@pytest.mark.parametrize(
    "extreme",
    [
        "count=10&share=10&batch=1&layers=1&features=xy&degree=1&points=3,3,3",
        "count=10&share=100&noise=1&rate=10&l2=1&activation=linear&optimizer=sgd&points=0,0,0",
    ],
)
def test_extreme_settings_finish_or_diverge(data, extreme):
    driver = opened(f"data={data}&epochs=30&{extreme}").train()
    assert driver.last.state in ("done", "diverged")
    assert all(problem.startswith("The run diverged") for problem in driver.last.problems.values())


def test_the_lesser_panels_skip_frames_but_are_current_at_a_pause():
    driver = opened("").control("play", full_speed=False).work(1)
    pictures, curves = (
        sum(name in each.panels for each in driver.events) for name in ("plane", "loss")
    )
    assert pictures >= 35
    assert 5 < curves < pictures / 2
    driver.control("pause").work()
    assert driver.panels["loss"].marks[0].x[-1] == driver.readouts["epoch"]


def test_a_painting_of_one_class_is_not_called_overfitting():
    points = ";".join(f"{x / 10},0,0" for x in range(10))
    assert "of one class" in opened(f"data=paint&epochs=5&points={points}").train().last.status
