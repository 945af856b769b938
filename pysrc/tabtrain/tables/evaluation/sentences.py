"""Scores and splits in plain words."""

import math
from collections.abc import Callable

from tabtrain.numbers import show_figures
from tabtrain.tables.evaluation.scores import BASELINES, Drift, Metrics, Scores
from tabtrain.tables.evaluation.splits import Split
from tabtrain.tables.predicting.spelling import spell_span
from tabtrain.tables.predicting.tasks import Classification, Target
from tabtrain.words import counted, listed

_CRITERIA = {
    "rmse": "RMSE",
    "log_rmse": "RMSE on the log scale that it learns on",
    "mae": "mean absolute error",
    "log_loss": "log loss",
    "accuracy": "accuracy",
}
_MOST_NAMED = 4
# A span of time is spelled in the first unit of which it holds two. Each is given in days.
_TIME_UNITS = {"year": 365.2425, "day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}


def _amounts(scores: Scores, clock: str = "") -> Callable[[float | None], str]:
    """Spells errors. What is left of an exact fit by the computer's rounding is shown as 0."""
    if clock:
        return lambda value: spell_span(value or 0.0, clock)
    least = 1e-10 * min(getattr(scores.baselines[scores.best_constant], scores.judged_by), 1e5)
    return lambda value: show_figures(value if value and value > least else 0.0)


def _percent(value: float | None) -> str:
    return f"{value or 0:.1%}"


def _area(value: float | None) -> str:
    return f"{value or 0:.2f}"


def _interval(ends: tuple[float, ...], spell: Callable[[float], str]) -> str:
    return f" (95% interval {spell(ends[0])} to {spell(ends[1])})" if ends else ""


def _ranking_claim(scores: Scores, target: Target) -> str:
    ranking = scores.ranking
    assert ranking is not None
    case = f"{target.name} = {target.classes[ranking.positive]}"
    return (
        f"ranks {case} with an AUC of {_area(scores.model.auc)}"
        f"{_interval(ranking.interval, _area)}, where chance gives 0.50: its top "
        f"{ranking.top_rows:,} hold {ranking.top_share / ranking.share:.1f} times the usual share, "
        f"{_percent(ranking.top_share)} against {_percent(ranking.share)}"
    )


def _error_claim(scores: Scores, target: Target) -> str:
    spell: Callable[[float | None], str]
    if isinstance(target, Classification):
        metric, spell, constant = "accuracy", _percent, "commonest"
        claim = f"gets {target.name} right {spell(scores.model.accuracy)} of the time"
    else:
        metric, spell, constant = "mae", _amounts(scores, target.clock), "mean"
        claim = f"is typically off by {spell(scores.model.mae)} in {target.name}"
    rivals = [
        f"{spell(getattr(scores.baselines[name], metric))} for {BASELINES[name]}"
        for name in (constant, "linear")
        if name in scores.baselines and (name == constant or scores.baselines[name] != scores.model)
    ]
    return f"{claim}{_interval(scores.interval, spell)}, against {' and '.join(rivals)}"


def verdict_sentence(scores: Scores, clock: str = "") -> str:
    name, criterion = scores.best_constant, scores.judged_by
    spell = _percent if criterion == "accuracy" else _amounts(scores, clock)
    own, other = (spell(getattr(e, criterion)) for e in (scores.model, scores.baselines[name]))
    guess = "always giving each class its share" if criterion == "log_loss" else BASELINES[name]
    opening = f"By {_CRITERIA[criterion]}, {own} against {other} for {guess}, it is"
    if scores.verdicts[name] == "better":
        return f"{opening} clearly better."
    if scores.beats_a_guess:
        return f"{opening} about level, but its ranking is clearly better than chance."
    return f"{opening} not clearly better than a constant guess."


def score_sentence(scores: Scores | None, target: Target, split: Split) -> str:
    if scores is None:
        return "No rows were held out, so there is no honest measure of how good the model is."
    rows = {
        "random": f"{counted(scores.rows, 'row')} it never saw",
        "group": f"{counted(scores.rows, 'row')} of groups it never saw",
        "time": f"{counted(scores.rows, 'row')} later than any it had seen",
    }[split.kind]
    if split.kind == "time" and split.groups:
        rows += ", of groups it never saw"
    return claim_sentences(scores, target, rows)


def _distances(drift: Drift, *distances: float) -> str:
    """Such as "150 to 300 days"."""
    units = (each for each in _TIME_UNITS.items() if distances[-1] >= 2 * each[1])
    name, size = next(units, ("second", _TIME_UNITS["second"])) if drift.in_days else ("", 1)
    amounts = [each / size for each in distances]
    spelled = " to ".join(show_figures(each, 2 if each < 100 else 3) for each in amounts)
    return f"{spelled} {name}s" if name else spelled


def _drift_sentences(scores: Scores, drift: Drift, time: str, clock: str) -> str:
    reach = _distances(drift, drift.ahead) + ("" if drift.in_days else f" in {time}")
    said = f"The test reached {reach} past the rows it learned from"
    if drift.interval and not scores.is_lopsided:
        is_number = scores.model.mae is not None
        low, high = map(_amounts(scores, clock) if is_number else _percent, drift.interval)
        expected = f"off by {low} to {high}" if is_number else f"right {low} to {high} of the time"
        said += f", and in any one such period it may be {expected}" if low != high else ""
    if drift.further:
        span = _distances(drift, drift.farthest / 2, drift.farthest)
        said += f". From {span} past them, {_figure(scores, drift.further, clock)}"
    return f"{said}."


def claim_sentences(scores: Scores, target: Target, rows: str) -> str:
    """rows says which were scored, as in "100 new rows"."""
    claim = _ranking_claim(scores, target) if scores.is_lopsided else _error_claim(scores, target)
    return f"On {rows}, the model {claim}. {verdict_sentence(scores, target.clock)}"


def _figure(scores: Scores, other: Metrics, clock: str) -> str:
    if other.mae is not None:
        return f"it is off by {_amounts(scores, clock)(other.mae)}"
    if other.auc is not None and (scores.is_lopsided or other.accuracy is None):
        return f"its AUC is {_area(other.auc)}"
    if other.accuracy is None:
        return f"its log loss is {_amounts(scores)(other.log_loss)}"
    return f"it is right {_percent(other.accuracy)} of the time"


def comparison_sentence(new: Scores, old: Scores, clock: str = "") -> str:
    """A model's scores on a new table against those of its own test."""
    if new.is_lopsided and new.ranking and old.ranking:
        figure, sign = f"AUC of {_area(old.model.auc)}", 1
        ends, old_ends = new.ranking.interval, old.ranking.interval
    else:
        figure, sign = f"error of {_amounts(old, clock)(old.model.mae)}", -1
        if old.model.accuracy is not None:
            figure, sign = f"{_percent(old.model.accuracy)} right", 1
        ends, old_ends = new.interval, old.interval
    change = "in line with"
    if ends and old_ends:
        gap = sign * (sum(ends) - sum(old_ends))
        if abs(gap) > math.hypot(ends[1] - ends[0], old_ends[1] - old_ends[0]) + 1e-9:
            change = "clearly better than" if gap > 0 else "clearly worse than"
    return f"The result is {change} the {figure} in its own test."


def _some_of(columns: tuple[str, ...]) -> str:
    names = list(columns)
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} other columns"]
    return listed(names)


def split_sentence(scores: Scores | None, split: Split, clock: str = "") -> str:
    """Which split was used and why, the easier figure, and drift. Empty for a random split."""
    if scores is None or split.kind == "random":
        return ""
    groups, time = _some_of(split.groups or split.columns), split.columns[0]
    if split.kind == "group":
        sentence, familiar = f"Rows with the same {groups} were held out together", "known groups"
        reason = "they are so alike that a random split would flatter the model"
    elif split.groups:
        sentence = f"The latest rows by {time} were held out, each with a new {groups}"
        familiar = "known groups in the period it knows"
        reason = "a group's rows are alike and the table drifts over time"
    else:
        sentence, familiar = f"The latest rows by {time} were held out", "the period it knows"
        reason = "the table drifts over time and a random split would flatter the model"
    if split.found:
        sentence += f", because {reason}"
    if scores.easier:
        easier = _figure(scores, scores.easier, clock)
        sentence += f"; on more rows from {familiar}, {easier}"
    if scores.drift:
        return f"{sentence}. {_drift_sentences(scores, scores.drift, time, clock)}"
    return f"{sentence}."
