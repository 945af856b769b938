"""A lesson's scores in a sentence or two."""

from tabtrain.engine.job_experiment import BASELINE_LABELS
from tabtrain.tables.evaluation.scores import Scores

_CRITERIA = {"mae": "mean error", "rmse": "RMSE", "log_rmse": "the RMSE of the logarithms"}


def _listed(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def regression_verdict(scores: Scores, unit: str) -> str:
    opening = (
        f"On {scores.rows} rows it never saw, this run is off by {scores.model.mae:,.2f} {unit} on "
        f"average, and a guess of zero by {scores.baselines['zero'].mae:,.2f}. "
        f"Judged by {_CRITERIA[scores.judged_by]}, and allowing for chance,"
    )
    unbeaten = [
        BASELINE_LABELS[name].lower()
        for name, verdict in scores.verdicts.items()
        if verdict != "better"
    ]
    if unbeaten:
        return f"{opening} it is no better than {_listed(unbeaten)}."
    return f"{opening} it beats every baseline here. Try other seeds before you believe it."


def classifier_verdict(scores: Scores) -> str:
    low, high = scores.interval
    return (
        f"On {scores.rows} rows it never saw, it is right {scores.model.accuracy:.1%} of the time, "
        f"against {scores.baselines['commonest'].accuracy:.1%} for always naming the commonest "
        f"class. With so few rows, its true accuracy may be anywhere from {low:.0%} to {high:.0%}."
    )
