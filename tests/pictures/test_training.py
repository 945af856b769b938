"""The head's choices, on made-up features."""

import numpy as np
import pytest

import tabtrain as tt
from tabtrain.pictures.dinov2 import Dinov2
from tabtrain.pictures.embedding import unit_rows
from tabtrain.pictures.training import train_head
from tabtrain.steps import finish


class Tiny(Dinov2):
    CONTENT = LAYOUT = 32


def features_of(content, layout):
    return np.hstack([unit_rows(content), unit_rows(layout)]).astype(np.float32)


def trained(features, labels):
    names = [str(each) for each in np.unique(labels)]
    return finish(train_head(Tiny, features, labels, np.full(len(labels), -1), names)).model


def test_the_score_is_not_the_better_of_two_tries():
    """With labels that mean nothing, the layout seems to help only by luck."""
    labels, random = np.arange(24) % 2, tt.Random(0)
    models = [trained(features_of(*random.normal((2, 24, 32))), labels) for _ in range(60)]
    assert 0 < sum(each.head.sees_layout for each in models) < 15
    assert np.mean([each.scores.accuracy for each in models]) < 0.53


def test_a_fold_s_own_pictures_do_not_choose_for_it(monkeypatch):
    """The layout wins only on all the pictures together, so no fold may be scored with it."""
    labels, random = np.arange(40) % 2, tt.Random(0)
    content, layout = random.normal((2, 40, 32))
    features = features_of(content, layout + 2 * (labels[:, None] - 0.5))
    assert trained(features, labels).scores.accuracy == 1
    monkeypatch.setattr("tabtrain.pictures.training._layout_helps", lambda g, s: len(g) == 40)
    model = trained(features, labels)
    assert model.head.sees_layout
    assert model.scores.accuracy < 0.75


@pytest.mark.parametrize("has_outlier", [False, True])
def test_no_training_picture_is_unfamiliar(has_outlier):
    labels, random = np.arange(120) % 3, tt.Random(1)
    centres = 3 * random.normal((3, 32))
    content = centres[labels] + random.normal((120, 32))
    content[0] = content[0] if not has_outlier else random.normal(32)
    features = features_of(content, random.normal((120, 32)))
    assert not trained(features, labels).head.is_unfamiliar(features).any()


def test_a_new_thing_is_not_hidden_by_what_varies_within_classes():
    random = tt.Random(2)
    things, places = random.normal((3, 32)), 2 * random.normal((4, 32))

    def seen(labels):
        count = len(labels)
        content = things[labels] + random.normal((count, 4)) @ places
        return features_of(content + 0.1 * random.normal((count, 32)), random.normal((count, 32)))

    head = trained(seen(labels := np.arange(60) % 2), labels).head
    assert head.is_unfamiliar(seen(np.full(100, 2))).mean() > 0.8
    assert head.is_unfamiliar(seen(np.arange(100) % 2)).mean() < 0.15


def on_one_background(labels, random, moved=0.0):
    """A thing is a small part of the content, and `moved` changes the rest."""
    background, other, *things = tt.Random(3).normal((6, 32))
    content = background + moved * other + 0.15 * np.array(things)[labels]
    noise = random.normal((2, len(labels), 32))
    return features_of(content + 0.02 * noise[0], noise[1])


def test_a_new_thing_on_a_known_background_is_unfamiliar():
    random, labels = tt.Random(4), np.arange(60) % 3
    head = trained(on_one_background(labels, random), labels).head
    assert head.is_unfamiliar(on_one_background(np.full(100, 3), random)).mean() > 0.9
    assert head.is_unfamiliar(on_one_background(labels, random)).mean() < 0.05
    assert head.is_unfamiliar(on_one_background(labels, random, moved=0.05)).mean() < 0.05


def test_a_close_call_between_classes_that_overlap_is_not_unfamiliar():
    random, labels = tt.Random(5), np.arange(80) % 2
    centres = 1 + 0.07 * random.normal((2, 32))
    features = features_of(centres[labels] + 0.2 * random.normal((80, 32)), random.normal((80, 32)))
    model = trained(features, labels)
    assert 0.6 < model.scores.accuracy < 0.95
    between = features_of(centres.mean(axis=0)[None], random.normal((1, 32)))
    assert not model.head.is_unfamiliar(between).any()
