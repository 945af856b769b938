import numpy as np
import pytest

import tabtrain as tt
from tabtrain.datasets import packed_digits
from tabtrain.drawn.distort import Distort
from tabtrain.drawn.ink import as_image
from tabtrain.resources import TEST_IMAGES
from tests.drawn.handwriting import STYLES, written


@pytest.fixture(scope="module")
def digits():
    return tt.datasets.digits()


def centres(images):
    images = images.reshape(-1, 28, 28)
    sums = np.stack([images.sum(axis=1), images.sum(axis=2)], axis=1)
    return sums @ np.arange(28) / sums.sum(axis=2)


def test_the_pack_is_small_and_carries_its_credit():
    packed = packed_digits()
    assert len(packed) <= 4_000_000
    assert b"LeCun" in packed[:300]
    assert b"CC BY-SA 3.0" in packed[:300]


def test_the_pack_holds_mnist(digits):
    train, test = digits
    assert (train.inputs.shape, test.inputs.shape) == ((20_000, 784), (TEST_IMAGES, 784))
    # MNIST begins 5 0 4 1 9 2 1, and its test set 7 2 1 0 4 1 4 9 5 9 0.
    assert (train.targets[:3].tolist(), test.targets[:3].tolist()) == ([5, 1, 1], [7, 1, 0])
    assert (train.inputs.min(), train.inputs.max()) == (0, 1)
    assert train.inputs.mean() == pytest.approx(0.131, abs=0.002)


def test_ink_is_framed_as_mnist_is(digits):
    images = np.array([as_image(written(style)) for each in STYLES.values() for style in each])
    assert np.abs(centres(images) - centres(digits.test.inputs).mean(axis=0)).max() < 0.2
    assert images.mean() == pytest.approx(digits.test.inputs.mean(), rel=0.15)
    heights = (images.reshape(-1, 28, 28) > 0.3).any(axis=2).sum(axis=1)
    assert set(heights.tolist()) <= {19, 20, 21}


def test_size_and_place_do_not_change_the_image():
    small, large = (written(STYLES[5][1], *where) for where in ((0.1, (0.9, 0.1)), (0.9,)))
    assert as_image(small) == pytest.approx(as_image(large), abs=1e-3)


@pytest.mark.parametrize("strokes", [[[(0.2, 0.2)]], [[(0, 0), (0, 0)]], [[(0, 1)], [(1, 1)]]])
def test_mere_dots_give_an_image(strokes):
    assert 0.5 < as_image(strokes).max() <= 1


def test_distortion_is_slight_and_only_for_training(digits):
    images = digits.test.inputs[:200]
    layer = Distort()
    tt.Sequential([layer], seed=0).build(784)
    assert np.array_equal(layer.apply(tt.Tensor(images), None).data, images)
    distorted = layer.apply(tt.Tensor(images), tt.Random(0)).data
    assert 0.5 < np.abs(centres(distorted) - centres(images)).mean() < 1.5
    assert distorted.sum(axis=1) == pytest.approx(images.sum(axis=1), rel=0.5)
    with pytest.raises(tt.TabtrainError, match="square"):
        Distort().build((None, 10))
