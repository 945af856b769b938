"""The points of a line setup, and what can be known about them without training."""

from collections.abc import Sequence

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.experiments.line.messages import LineSetup

_NEGLIGIBLE = 1e-10  # of the largest y


class LineData:
    def __init__(self, setup: LineSetup) -> None:
        self.labels = list(setup.columns)
        self.levels: list[Sequence[str]] = [(), ()]  # of x and y, if they are categories
        self.groups: dict[str, Array] = {}  # masks over the points, by the colouring category
        if setup.sample:
            self.x, self.y = self._read_sample(setup)
        else:
            self.x, self.y = np.array(setup.points, np.float64).reshape(-1, 2).T

        varies = len(self.x) > 1 and self.x.min() < self.x.max()
        mean = float(self.x.mean() if varies else self.x[:1].sum())
        self.centre = mean if setup.scaling != "none" else 0.0
        self.scale = float(self.x.std()) if varies and setup.scaling == "standardise" else 1.0
        self.scale = self.scale or 1.0  # the spread of absurdly close values can underflow
        self.exact: tuple[float, float] | None = None  # the least-squares slope and intercept
        if varies and (variance := float(self.x.var())):
            slope = float(np.mean((self.x - mean) * (self.y - self.y.mean()))) / variance
            self.exact = slope, float(self.y.mean()) - slope * mean

    def _read_sample(self, setup: LineSetup) -> list[Array]:
        from tabtrain import datasets

        table = datasets.load(setup.sample)
        columns = [table[name] for name in setup.columns]
        self.levels = [column.levels if column.kind == "category" else () for column in columns]
        self.labels = [
            name.replace("_", " ") + (" number" if levels else f" ({setup.unit})")
            for name, levels in zip(setup.columns, self.levels, strict=True)
        ]
        if setup.colour_by:
            group = table[setup.colour_by]
            self.groups = {name: group.values == code for code, name in enumerate(group.levels)}
        return [column.values.astype(np.float64) for column in columns]

    def loss(self, slope: float, intercept: float) -> float:
        return float(np.mean((slope * self.x + intercept - self.y) ** 2))

    def _or_zero(self, value: float, effect_on_y: float) -> float:
        return 0.0 if effect_on_y < _NEGLIGIBLE * (np.abs(self.y).max(initial=0) or 1) else value

    def shown_line(self, slope: float, intercept: float) -> tuple[float, float]:
        """A term that only rounding keeps from zero is zero, and not 6.79e−13."""
        rise = abs(slope) * np.abs(self.x).max(initial=1)
        return self._or_zero(slope, rise), self._or_zero(intercept, abs(intercept))

    def shown_loss(self, slope: float, intercept: float) -> float:
        loss = self.loss(slope, intercept)
        return self._or_zero(loss, loss**0.5)

    def is_least_squares(self, slope: float, intercept: float) -> bool:
        """To four digits of the spread of y, which is as far as the page shows a line."""
        assert self.exact
        gaps = (slope - self.exact[0]) * self.x + intercept - self.exact[1]
        return bool(np.abs(gaps).max() <= 1e-4 * (np.ptp(self.y) or abs(self.y[0]) or 1))

    def largest_stable_rate(self) -> float:
        """Gradient descent diverges above 2 / the largest eigenvalue of the loss's Hessian."""
        x = (self.x - self.centre) / self.scale
        mean, square = float(x.mean()), float((x * x).mean())
        return float(2 / (square + 1 + np.hypot(square - 1, 2 * mean)))
