from contextlib import closing

import numpy as np
import pytest

from tabtrain.core.placement import Placement
from tabtrain.gpu import formulas, replay
from tabtrain.parallel import limit_workers
from tabtrain.pictures import embedder
from tabtrain.pictures.backbone import load_backbone
from tabtrain.steps import finish
from tests.pictures.support import drawn, require_backbone

MANY = 10**6


@pytest.fixture(autouse=True)
def _real_gpu(device, monkeypatch):
    require_backbone()
    monkeypatch.setattr(Placement, "lacks_gpu", False)
    monkeypatch.setattr("tabtrain.core.placement.perf_counter", lambda: 0.0)
    monkeypatch.setattr(embedder, "_GPU_BATCH", 2)
    device.is_software = False


def read(item):
    return item if isinstance(item, str) else np.asarray(drawn("dots", item, (224, 224)))


def assert_right(name, expected_count, *calls):
    with limit_workers(1), closing(embedder.Embedder(name)) as each:
        each.expect(expected_count)
        for items in calls:
            for item, found in zip(items, finish(each.features(read, items)), strict=True):
                if isinstance(item, str):
                    assert found == item
                else:
                    wanted = load_backbone(name).embed(read(item)).features
                    np.testing.assert_allclose(found, wanted, atol=1e-3)


def test_the_transformer_runs_on_the_gpu(device):
    assert_right("dinov2", MANY, [0, 1])
    assert device.runs
    assert not device.held


def test_later_calls_and_short_batches_stay_there(device):
    assert_right("mobilenetv4", MANY, [0, "skipped", 1, 2], [3])
    assert device.reads == 3


def test_a_few_pictures_never_open_it(device):
    assert_right("mobilenetv4", 50, [0])
    assert not device.reads


def test_the_cpu_carries_on_when_it_is_lost(device):
    device.fails_at = 2
    with pytest.warns(RuntimeWarning, match="carries on with the CPU"):
        assert_right("mobilenetv4", MANY, [0, 1, 2, 3], [4])


def test_wrong_numbers_are_not_used(device, monkeypatch):
    monkeypatch.setitem(formulas.FORMULAS, "add", "{0}")
    monkeypatch.setattr(replay, "_programs", {})
    assert_right("mobilenetv4", MANY, [0, 1, 2])
    assert device.reads == 1
