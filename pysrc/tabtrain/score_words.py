"""Scores as users read them, for tables, pictures and lessons alike."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from tabtrain.numbers import show_figures

Metric = Literal["mae", "rmse", "log_rmse", "accuracy", "log_loss", "auc"]
METRIC_NAMES: dict[Metric, str] = {
    "mae": "mean absolute error",
    "rmse": "RMSE",
    "log_rmse": "RMSE on the log scale that it learns on",
    "accuracy": "accuracy",
    "log_loss": "log loss",
    "auc": "AUC",
}
BASELINES = {
    "zero": "always guessing zero",
    "mean": "always guessing the average",
    "median": "always guessing the median",
    "geometric": "always guessing the geometric mean",
    "commonest": "always guessing the commonest class",
    "linear": "a linear model",
}


def show_score(metric: Metric, value: float, figures: int = 3) -> str:
    if metric == "accuracy":
        return f"{value:.1%}"
    return f"{value:.2f}" if metric == "auc" else show_figures(value, figures)


def show_share(share: float) -> str:
    """In whole per cent, with more digits near an end so that it never rounds to all or none."""
    gap = min(share, 1 - share)
    decimals = 0 if gap <= 0 or gap >= 0.05 else max(1, -math.floor(math.log10(gap)) - 2)
    return f"{share:.{decimals}%}"


def interval_clause(ends: Sequence[float], spell: Callable[[float], str]) -> str:
    return f" (95% interval {spell(ends[0])} to {spell(ends[1])})" if ends else ""
