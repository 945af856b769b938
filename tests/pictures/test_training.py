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
