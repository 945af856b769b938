import numpy as np

from tabtrain.engine.plots import confusion_grid


def test_only_a_class_with_no_mistake_has_a_recall_of_100_percent():
    grid = confusion_grid(np.array([[221, 1], [0, 5]]), "ab")
    assert [row[-1] for row in grid.rows[:2]] == ["99%", "100%"]
