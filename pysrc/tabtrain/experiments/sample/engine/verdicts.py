"""A lesson's scores in a sentence or two."""

from tabtrain.engine.job_experiment import BASELINE_LABELS
from tabtrain.score_words import BASELINES, METRIC_NAMES, show_score
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.words import listed


def regression_verdict(scores: Scores, unit: str) -> str:
    opening = (
        f"On {scores.rows} rows it never saw, this run is off by {scores.model.mae:,.2f} {unit} on "
        f"average, and a guess of zero by {scores.baselines['zero'].mae:,.2f}. "
        f"Judged by {METRIC_NAMES[scores.judged_by]}, and allowing for chance,"
    )
    unbeaten = [
        BASELINE_LABELS[name].lower()
        for name, verdict in scores.verdicts.items()
        if verdict != "better"
    ]
    if unbeaten:
        return f"{opening} it is no better than {listed(unbeaten, 'or')}."
    return f"{opening} it beats every baseline here. Try other seeds before you believe it."


def classifier_verdict(scores: Scores) -> str:
    own, guess = (
        show_score("accuracy", each["accuracy"])
        for each in (scores.model, scores.baselines["commonest"])
    )
    low, high = scores.interval
    return (
        f"On {scores.rows} rows it never saw, it is right {own} of the time, against {guess} for "
        f"{BASELINES['commonest']}. With so few rows, its true accuracy may be anywhere from "
        f"{low:.0%} to {high:.0%}."
    )
