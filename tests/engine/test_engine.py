import math

import pytest

from tabtrain.engine.engine import MOST_KEPT_RUNS, Engine
from tabtrain.errors import TabtrainError
from tabtrain.protocol.messages import Open, Steer
from tests.engine.support import Driver, setup_for


def test_pausing_stepping_and_pace_do_not_change_the_result():
    straight = Driver("#/fire?epochs=12").train()
    broken = Driver("#/fire?epochs=12")
    broken.control("step").control("step").work()
    assert (broken.last.state, broken.readouts["epoch"]) == ("paused", 2)
    broken.control("play", full_speed=False).work(0.35).control("pause").work()
    assert broken.last.state == "paused"
    assert 2 < broken.readouts["epoch"] < 12
    assert broken.train().readouts == straight.readouts
    assert broken.last.state == "done"


def test_an_unwatched_run_sends_only_its_changes_of_state():
    driver = Driver("#/descent?steps=500", views=["fit"])
    driver.events.clear()
    driver.control("play").work(watching=False)
    assert [event.state for event in driver.events] == ["running", "done"]
    assert driver.engine.work() == math.inf


def test_only_changed_panels_are_sent():
    driver = Driver("#/descent", views=["fit", "code"])
    assert driver.control("step").work().last.panels.keys() == {"fit"}


def test_a_failed_download_is_the_run_s_problem():
    events, pending = [], []
    engine = Engine(events.append, lambda names, loaded: pending.append(loaded))
    engine.handle(Open("test", 1, setup_for("#/fire"), ["loss"], run=1))
    engine.handle(Steer("test", 2, "play"))
    assert engine.work() == math.inf
    pending[0](TabtrainError("No network."))
    engine.work()
    assert [(event.status, event.problems) for event in events] == [
        ("Loading the data…", {}),
        ("", {"": "No network."}),
    ]
    assert (events[-1].state, events[-1].serial) == ("idle", 2)


def test_a_bad_form_value_spoils_only_its_answer():
    driver = Driver("#/neuron").train().ask("predict", {"x": "1,000"})
    assert "could mean 1000 or 1.000" in driver.last.problems["predict"]
    assert (driver.last.state, "prediction" in driver.readouts) == ("done", False)
    driver.ask("predict", {"x": "10"})
    assert driver.last.problems == {}
    assert driver.readouts["prediction"] == pytest.approx(23.516, abs=5e-4)


@pytest.mark.parametrize(("is_kept", "epochs"), [(True, 7), (False, 0)])
def test_an_earlier_run_comes_back_only_if_it_was_kept(is_kept, epochs):
    driver, first_run = Driver("#/neuron?epochs=7").train(), 1
    assert driver.open(setup_for("#/neuron"), keep_earlier=is_kept).readouts["epoch"] == 0
    driver.open(setup_for("#/neuron?epochs=7"), run=first_run)
    assert driver.readouts["epoch"] == epochs


def test_only_the_last_trained_runs_are_kept_and_one_comes_back_with_its_panels():
    driver, runs = Driver(views=["log"]), {}
    for epochs in range(1, MOST_KEPT_RUNS + 2):
        driver.open(setup_for(f"#/neuron?epochs={epochs}"), keep_earlier=True).train()
        runs[epochs] = driver.run
        driver.open(setup_for("#/neuron"), keep_earlier=True)  # which is never trained
    driver.open(setup_for("#/neuron?epochs=2"), run=runs[2], keep_earlier=True)
    assert len(driver.panels["log"].rows) == 2
    driver.open(setup_for("#/neuron?epochs=1"), run=runs[1], keep_earlier=True)
    assert driver.panels["log"] is None
