import numpy as np
import pytest

import tabtrain as tt
from tabtrain.drawn import toys
from tabtrain.drawn.features import features, polynomials
from tabtrain.routes.playground import messages as playground


def test_the_page_and_the_data_agree_on_each_set():
    for name, task in playground.TASKS.items():
        (points, targets), _ = tt.datasets.toy(name, count=100)
        kind = "curve" if points.shape[1] == 1 else "surface"
        assert task == ("classes" if targets.dtype == np.intp else kind)
        assert (np.abs(points) <= toys.REACH).all()


@pytest.mark.parametrize("name", ["circle", "spiral", "bumps", "wave"])
def test_the_share_divides_the_same_points(name):
    train, test = tt.datasets.toy(name, count=200, noise=0.1, train_share=0.8, seed=4)
    everything, _ = tt.datasets.toy(name, count=200, noise=0.1, train_share=1, seed=4)
    assert (len(train.inputs), len(test.inputs)) == (160, 40)
    assert sorted([*train.inputs.tolist(), *test.inputs.tolist()]) == sorted(
        everything.inputs.tolist()
    )


def test_editing_never_moves_a_trained_point_into_the_test():
    random = np.random.default_rng(0)
    painted = np.column_stack(
        [random.uniform(-3, 3, (400, 2)).round(2), random.integers(4, size=400)]
    )

    def parts(rows):
        split = tt.datasets.toy("paint", painted=rows.tolist())
        return [set(map(tuple, part.inputs.tolist())) for part in split]

    train, test = parts(painted)
    assert 0.22 < len(test) / 400 < 0.38
    for edited in (painted[:150], painted[1:], painted[::3]):
        assert not train & parts(edited)[1]


def test_a_class_of_few_points_is_always_trained_on():
    painted = [(x / 4, y, y) for x in range(3) for y in range(4)]
    train, test = tt.datasets.toy("paint", train_share=0.1, painted=painted)
    assert (len(train.inputs), len(test.inputs)) == (12, 0)


def test_features_are_what_their_names_say():
    columns = features(np.array([[2.0, -1.0]]), list(playground.FEATURES))
    assert columns[0] == pytest.approx([2, -1, 4, 1, -2, np.sin(4), np.sin(-2)])
    assert polynomials(np.array([[1.5]]), 3)[0] == pytest.approx([0.5, -0.5, -1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("moons",), "circle, xor"), (("xor", 0), "count"), (("xor", 10, 0, 70), "train_share")],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(tt.TabtrainError, match=message):
        tt.datasets.toy(*arguments)
