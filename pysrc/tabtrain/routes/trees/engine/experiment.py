"""One tree that grows split by split, or boosted trees that are added one by one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.drawn.toys import toy
from tabtrain.engine.experiment import Experiment, panel, state_in_words
from tabtrain.engine.plots import line
from tabtrain.engine.scripts import toy_source
from tabtrain.protocol.messages import Readouts, RunState
from tabtrain.protocol.panels import Axis, Chart, Code, Mark
from tabtrain.resources import REACH
from tabtrain.routes.trees.engine import charts
from tabtrain.routes.trees.messages import TreesSetup
from tabtrain.trees import BoostedTrees, DecisionTree
from tabtrain.trees.cart import Node
from tabtrain.words import counted

_PARTS = {"train": "training", "test": "test"}  # by colour
_OVERFIT_GAP = 0.03  # in the share of points that are wrong. A smaller one is often luck.


class Trees(Experiment[TreesSetup]):
    def __init__(self, setup: TreesSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._wanted = 0  # steps taken, which new points do not take back
        self._model: DecisionTree | BoostedTrees | None = None
        self.revise(setup)

    def revise(self, setup: TreesSetup) -> None:
        self.setup, self._wanted = setup, min(self._wanted, setup.steps)
        options = setup.count, setup.noise, setup.train_share, setup.seed, setup.points
        self._data = toy(setup.data, *options)
        train = self._data[0]
        if not len(train.inputs):
            self._model = None
        elif setup.is_boosted:
            self._model = BoostedTrees(*train, setup.depth, setup.rate, setup.seed)
        else:
            self._model = DecisionTree(*train)
        self._errors: list[list[float]] = []  # of each part, after each step
        self._mean_residuals: list[list[float]] = []
        self._newest: Node | None = None
        self._has_ended = False

    def _residuals(self) -> list[Array]:
        assert self._model
        return [classes - self._model.predict(points) for points, classes in self._data]

    def _note_errors(self) -> None:
        parts = [each for each in self._residuals() if len(each)]
        # A tie goes to class A.
        self._errors.append([float(((each >= 0.5) | (each < -0.5)).mean()) for each in parts])
        self._mean_residuals.append([float(np.abs(each).mean()) for each in parts])

    def _grow(self) -> bool:
        assert self._model
        before = {} if self.setup.is_boosted else dict(charts.cuts(self._model.root))
        if not self._model.grow():
            return False
        if not self.setup.is_boosted:
            self._newest = next(n for n, _ in charts.cuts(self._model.root) if n not in before)
        self._note_errors()
        return True

    def _grown(self) -> int:
        """Catches up with new points only when it is looked at, since a stroke brings many."""
        if self._model and not self._errors:
            self._note_errors()
            all(self._grow() for _ in range(self._wanted))
        return max(len(self._errors) - 1, 0)

    def steps(self) -> Iterator[bool]:
        while not self._model:  # the run waits for the first point to be painted
            yield True
        while self._grown() < self.setup.steps and self._grow():
            self._wanted = self._grown()
            yield True
        self._has_ended = True  # which may be early, with no leaf left to split

    def steps_per_second(self) -> float:
        return min(2 + self._wanted / 2, 15)

    def progress(self) -> float:
        return 1.0 if self._has_ended else self._grown() / self.setup.steps

    def _count(self, steps: int) -> str:
        return counted(steps, "tree" if self.setup.is_boosted else "split")

    def status(self, state: RunState) -> str:
        if not self._model:
            return "There is nothing to learn yet. Click or drag on the picture to add points."
        if len(set(self._data[0][1].tolist())) == 1:
            return "Every training point is of one class, so there is nothing to tell apart yet."
        if state != "done":
            step = "adds one tree" if self.setup.is_boosted else "makes one split"
            return f"{state_in_words(state)}. Step {step}."
        said = f"Finished with {self._count(self._grown())}."
        if len(self._errors[-1]) > 1:
            (train, test), tests = self._errors[-1], [each[1] for each in self._errors]
            said += f" It gets {train:.1%} of the training points wrong, and {test:.1%} of the test"
            if test - max(train, min(tests)) > _OVERFIT_GAP:
                best = self._count(tests.index(min(tests)))
                return f"{said} points, where {best} got {min(tests):.1%}. That is overfitting."
            said += " points."
        return said

    def readouts(self) -> Readouts:
        readouts: Readouts = {"epoch": self._grown()}
        if self._errors:
            readouts.update(zip(("train-error", "test-error"), self._errors[-1], strict=False))
        return readouts

    @panel("plane")
    def plane_panel(self) -> Chart:
        train, test = self._data
        marks: list[Mark] = []
        radii = np.full(len(train.inputs), 3.0)
        summary = f"{len(train.inputs)} training points and {len(test.inputs)} test points."
        if self._model:
            summary += f" The plane is divided by {self._count(self._grown())}."
            marks.append(charts.regions(self._model.predict(charts.PLANE)))
            cuts = dict(charts.cuts(self._model.root))
            marks.append(charts.strokes(list(cuts.values()), "ink", 0.7))
            if self._newest:
                marks.append(charts.strokes([cuts[self._newest]], "accent", 3))
            if self.setup.is_boosted:
                radii = 1.5 + np.round(12 * np.abs(self._residuals()[0])) / 2
        marks += charts.point_marks(test, np.full(len(test.inputs), 2.0), hollow=True)
        marks += charts.point_marks(train, radii, hollow=False)
        return Chart(Axis("x", -REACH, REACH), Axis("y", -REACH, REACH), marks, summary, "inset")

    @panel("tree")
    def tree_panel(self) -> Chart | None:
        if not self._model:
            return None
        self._grown()
        return charts.diagram(self._model.root, self.setup.is_boosted, self._newest)

    @panel("errors")
    def errors_panel(self) -> Chart | None:
        if not (steps := self._grown()):
            return None
        is_boosted = self.setup.is_boosted
        name = "average residual" if is_boosted else "% wrong"
        values = (
            np.transpose(self._mean_residuals) if is_boosted else 100 * np.transpose(self._errors)
        )
        curves = dict(zip(_PARTS, values, strict=False))
        marks = [
            line(range(steps + 1), curve, colour, _PARTS[colour], dashed=colour == "test")
            for colour, curve in curves.items()
        ]
        said = (f"{_PARTS[key]} from {y[0]:.2g} to {y[-1]:.2g}" for key, y in curves.items())
        across = Axis("trees" if is_boosted else "splits", 0, max(steps, 10), whole=True)
        up = Axis(name, 0, 1.1 * float(values.max()) or 1)
        return Chart(across, up, marks, f"The {name}: {', and '.join(said)}.")

    @panel("code")
    def code_panel(self) -> Code | None:
        setup = self.setup
        options = f", depth={setup.depth}, learning_rate={setup.rate}, seed={setup.seed}"
        kind, options = ("BoostedTrees", options) if setup.is_boosted else ("DecisionTree", "")
        report = "print(f'{} error {{((model.predict({}) > 0.5) != {}).mean():.1%}}')".format
        lines = [
            "import tabtrain as tt",
            f"from tabtrain.trees import {kind}",
            "",
            *toy_source(setup),
            f"model = {kind}(points, y{options})",
            f"for step in range({setup.steps}):",
            "    model.grow()",
            "",
            report("training", "points", "y"),
            *([report("test", "test_points", "y_test")] if len(self._data[1].inputs) else []),
        ]
        return Code("\n".join(lines)) if self._model else None


EXPERIMENT = Trees
