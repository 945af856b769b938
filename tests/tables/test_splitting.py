import numpy as np
import pytest

from tabtrain.core.randomness import Random
from tabtrain.stats.splits import Splitter


def test_classes_keep_their_shares_and_a_lone_row_trains():
    classes = np.repeat([0, 1, 2, 3], [50, 50, 4, 1])
    for seed in range(5):
        fitted, held = Splitter(105, classes).hold_out(0.2, Random(seed))
        assert np.bincount(classes[held], minlength=4).tolist() == [10, 10, 1, 0]
        assert sorted([*fitted, *held]) == list(range(105))


def test_groups_stay_whole():
    keys = np.arange(200) % 23
    splitter = Splitter(200, keys=keys)
    for fitted, held in (splitter.hold_out(0.2, Random(0)), *splitter.folds(5, Random(0))):
        assert not {*keys[fitted]} & {*keys[held]}
        assert 30 <= len(held) <= 50


def test_time_holds_out_the_latest():
    keys = Random(0).permutation(100) // 2
    _, held = Splitter(100, keys=keys, by_time=True).hold_out(0.2, Random(0))
    assert sorted({*keys[held]}) == list(range(40, 50))


@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
@pytest.mark.parametrize("keys", [None, np.array([0, 0, 0, 1])])
def test_neither_side_is_empty(share, keys):
    assert all(map(len, Splitter(4, keys=keys).hold_out(share, Random(0))))


def test_folds_hold_out_each_row_once():
    folds = Splitter(23, np.arange(23) % 3).folds(5, Random(0))
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(23))
    assert {len(held) for _, held in folds} == {4, 5}


@pytest.mark.parametrize("keys", [np.arange(100), Random(0).permutation(100) // 7, [0, 0, 0, 1]])
def test_folds_by_time_never_train_on_the_future(keys):
    keys = np.array(keys)
    folds = Splitter(len(keys), keys=keys, by_time=True).folds(4, Random(0))
    assert all(keys[fitted].max() < keys[held].min() for fitted, held in folds)
    assert keys[folds[-1][1]].max() == keys.max()


@pytest.mark.parametrize("stagger", [0, 1, 10])
def test_by_time_and_group_rows_are_later_and_of_new_entities(stagger):
    entities = np.arange(300) // 10
    keys = np.arange(300) % 10 + stagger * entities
    splitter = Splitter(300, keys=keys, by_time=True, entities=entities)
    folds = splitter.folds(4, Random(0))
    for fitted, held in (*folds, splitter.hold_out(0.2, Random(0))):
        assert keys[fitted].max() < keys[held].min()
        assert not {*entities[fitted]} & {*entities[held]}
        assert len(fitted) > 0.6 * (keys < keys[held].min()).sum()
    assert len({*entities[np.concatenate([held for _, held in folds])]}) >= 15


def test_groups_keep_the_shares_of_their_classes():
    keys = np.arange(300) // 3
    classes = (keys < 10).astype(int)
    splitter = Splitter(300, classes, keys)
    for _, held in (splitter.hold_out(0.2, Random(0)), *splitter.folds(5, Random(0))):
        assert np.bincount(classes[held]).tolist() == [54, 6]
