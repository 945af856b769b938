"""Repeats the cross-validation of Cortez and Morais (2007), beside their published figures."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

import tabtrain as tt
from tabtrain.engine.experiment import Experiment, panel
from tabtrain.protocol.messages import RunState
from tabtrain.protocol.panels import Grid, Prose
from tabtrain.routes.fire.messages import WEATHER, PaperSetup
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.evaluation.crossvalidation import cross_validate_steps
from tabtrain.tables.evaluation.scores import Metrics, measure

# Each row's label, then the paper's mean absolute error and RMSE on the weather inputs (Table 3).
_ROWS = {
    "zero": ("Always zero", None, None),
    "constant": ("The best constant, with hindsight", None, None),
    "naive": ("Naive (the mean)", 18.61, 63.7),
    "linear": ("Linear regression", 13.01, 64.5),
    "network": ("Neural network", 13.71, 66.9),
    "svm": ("Support vector machine (their best)", 12.71, 64.7),
}


def verdict(errors: Sequence[float], constant: float) -> str:
    """On the network's runs, given the error of the best constant."""
    gain = 1 - float(np.mean(errors)) / constant
    if max(errors) < constant:
        return f"Every run beats the best constant, by {gain:.1%} on average"
    return "That is no real win, since some runs lose" if gain > 0 else "That is no real win"


class PaperCheck(Experiment[PaperSetup]):
    def __init__(self, setup: PaperSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._results: dict[str, Sequence[Metrics]] = {}
        self._stage = ""

    def steps(self) -> Iterator[bool]:
        return self.with_progress(self._cross_validate())

    @staged
    def _cross_validate(self) -> Steps[None]:
        table = tt.datasets.load("fires")
        area = table["area"].values
        for name, guess in (("zero", 0.0), ("constant", np.sort(area)[len(area) // 2])):
            self._results[name] = [measure(Regression("area"), np.full(len(area), guess), area)]
        network = tt.Network(**self.setup.network)
        models: list[tuple[str, Literal["mean", "linear"] | tt.Network, float]] = [
            ("naive", "mean", 0.05),
            ("linear", "linear", 0.15),
            ("network", network, 0.8),
        ]
        for name, model, share in models:
            recipe = tt.Recipe("area", model, inputs=WEATHER, log_target=name != "naive")
            steps = cross_validate_steps(table, recipe, self.setup.folds, self.setup.runs)
            self._stage = _ROWS[name][0]
            self._results[name] = (yield from stage(self._stage, share, steps)).runs

    def _means(self, name: str) -> tuple[float, float]:
        """The MAE and the RMSE, over the runs."""
        mae, rmse = np.mean([(run.mae or 0, run.rmse or 0) for run in self._results[name]], axis=0)
        return mae, rmse

    def status(self, state: RunState) -> str:
        fits = f"{self.setup.runs} runs of {self.setup.folds}-fold cross-validation"
        return {
            "running": f"{self._stage}: {fits}…",
            "paused": "Paused.",
            "done": f"Means over {fits}. Our folds are not the paper's, so last digits may differ.",
        }.get(state, "")

    @panel("paper")
    def paper_panel(self) -> Grid:
        rows = []
        for name, (label, their_mae, their_rmse) in _ROWS.items():
            mae, rmse = self._means(name) if name in self._results else (None, None)
            figures = ((mae, 2), (their_mae, 2), (rmse, 1), (their_rmse, 1))
            rows.append(
                [label, *("–" if v is None else f"{v:.{digits}f}" for v, digits in figures)]
            )
        return Grid(
            ("Model (errors in hectares)", "MAE, ours", "MAE, paper", "RMSE, ours", "RMSE, paper"),
            rows,
        )

    @panel("conclusion")
    def conclusion_panel(self) -> Prose | None:
        if "network" not in self._results:
            return None
        errors = [run.mae or 0 for run in self._results["network"]]
        network, constant, zero = (self._means(name)[0] for name in ("network", "constant", "zero"))
        return Prose(
            f"Our network's runs range from {min(errors):.2f} to {max(errors):.2f} ha, with a mean "
            f"of {network:.2f}. {verdict(errors, constant)}: always guessing zero scores "
            f"{zero:.2f}, and the best constant {constant:.2f}, without looking at the weather."
        )


EXPERIMENT = PaperCheck
