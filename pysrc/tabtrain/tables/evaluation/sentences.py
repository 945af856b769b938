"""Scores and splits in plain words."""

import math
from functools import partial

from tabtrain.numbers import show_figures
from tabtrain.score_words import BASELINES, METRIC_NAMES, Metric, interval_clause, show_score
from tabtrain.stats.splits import Split
from tabtrain.stats.targets import Target
from tabtrain.tables.evaluation.auc import Ranking
from tabtrain.tables.evaluation.scores import Drift, Metrics, Scores
from tabtrain.tables.writing.spelling import spell_span
from tabtrain.words import counted, listed

_ROUNDING = 1e-10  # of a constant guess's error
_PHRASES = {
    "mae": "it is off by {}",
    "accuracy": "it is right {} of the time",
    "auc": "its AUC is {}",
    "log_loss": "its log loss is {}",
}
_LABELS = {"mae": "error of {}", "accuracy": "{} right", "auc": "AUC of {}"}
_MOST_NAMED = 4
# A span of time is spelled in the first unit of which it holds two. Each is given in days.
_TIME_UNITS = {"year": 365.2425, "day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}


def without_rounding_error(scores: Scores, value: float) -> float:
    """What is left of an exact fit by the computer's rounding becomes 0."""
    least = _ROUNDING * min(scores.baselines[scores.best_constant][scores.judged_by], 1e5)
    return value if value > least else 0.0


def spell_score(scores: Scores, metric: Metric, time_format: str, value: float) -> str:
    if metric in ("accuracy", "auc"):
        return show_score(metric, value)
    if time_format:
        return spell_span(value, time_format)
    return show_score(metric, without_rounding_error(scores, value))


def _ranking_claim(ranking: Ranking, auc: float, target: Target) -> str:
    case, spell = f"{target.name} = {target.classes[ranking.positive]}", partial(show_score, "auc")
    return (
        f"ranks {case} with an AUC of {spell(auc)}{interval_clause(ranking.interval, spell)}, "
        f"where chance gives 0.50: its top {ranking.top_rows:,} hold "
        f"{ranking.top_share / ranking.share:.1f} times the usual share, "
        f"{ranking.top_share:.1%} against {ranking.share:.1%}"
    )


def _claim(scores: Scores, target: Target) -> str:
    metric = scores.headline_metric
    if scores.ranking and metric == "auc":
        return _ranking_claim(scores.ranking, scores.model[metric], target)
    spell = partial(spell_score, scores, metric, target.time_format)
    if metric == "accuracy":
        claim = f"gets {target.name} right {spell(scores.model[metric])} of the time"
    else:
        claim = f"is typically off by {spell(scores.model[metric])} in {target.name}"
    claim += interval_clause(scores.interval, spell)
    if scores.is_thresholded:
        return claim  # it gives up accuracy on purpose, which the baselines do not
    rivals = [
        f"{spell(scores.baselines[name][metric])} for {BASELINES[name]}"
        for name in ("commonest", "mean", "linear")
        if name in scores.baselines and (name != "linear" or scores.baselines[name] != scores.model)
    ]
    return f"{claim}, against {' and '.join(rivals)}"


def verdict_sentence(scores: Scores, time_format: str) -> str:
    name, criterion = scores.best_constant, scores.judged_by
    spell = partial(spell_score, scores, criterion, time_format)
    own, other = (spell(e[criterion]) for e in (scores.model, scores.baselines[name]))
    guess = "always giving each class its share" if criterion == "log_loss" else BASELINES[name]
    opening = f"By {METRIC_NAMES[criterion]}, {own} against {other} for {guess}, it is"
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


def distances(drift: Drift, *spans: float) -> str:
    """Such as "150 to 300 days"."""
    units = (each for each in _TIME_UNITS.items() if spans[-1] >= 2 * each[1])
    name, size = next(units, ("second", _TIME_UNITS["second"])) if drift.in_days else ("", 1)
    amounts = [each / size for each in spans]
    spelled = " to ".join(show_figures(each, 2 if each < 100 else 3) for each in amounts)
    return f"{spelled} {name}s" if name else spelled


def _drift_sentences(scores: Scores, drift: Drift, time: str, time_format: str) -> str:
    reach = distances(drift, drift.ahead) + ("" if drift.in_days else f" in {time}")
    said = f"The test reached {reach} past the rows it learned from"
    if drift.interval and (metric := scores.headline_metric) != "auc":
        low, high = (spell_score(scores, metric, time_format, end) for end in drift.interval)
        expected = _PHRASES[metric].format(f"{low} to {high}").removeprefix("it is ")
        said += f", and in any one such period it may be {expected}" if low != high else ""
    if drift.further:
        span = distances(drift, drift.farthest / 2, drift.farthest)
        said += f". From {span} past them, {_figure(scores, drift.further, time_format)}"
    return f"{said}."


def claim_sentences(scores: Scores, target: Target, rows: str) -> str:
    """rows says which were scored, as in "100 new rows"."""
    verdict = verdict_sentence(scores, target.time_format)
    return f"On {rows}, the model {_claim(scores, target)}. {verdict}"


def _figure(scores: Scores, other: Metrics, time_format: str) -> str:
    is_ranked = scores.headline_metric == "auc" and other.auc is not None
    metric: Metric = "auc" if is_ranked else other.plainest
    return _PHRASES[metric].format(spell_score(scores, metric, time_format, other[metric]))


def compared_with_test(new: Scores, old: Scores) -> tuple[Metric, str]:
    """A model's scores on a new table against those of its own test, such as "in line with"."""
    metric, ends, old_ends = old.model.plainest, new.interval, old.interval
    if new.headline_metric == "auc" and new.ranking and old.ranking:
        metric, ends, old_ends = "auc", new.ranking.interval, old.ranking.interval
    if ends and old_ends:
        gap = (-1 if metric == "mae" else 1) * (sum(ends) - sum(old_ends))
        if abs(gap) > math.hypot(ends[1] - ends[0], old_ends[1] - old_ends[0]) + 1e-9:
            return metric, "clearly better than" if gap > 0 else "clearly worse than"
    return metric, "in line with"


def comparison_sentence(new: Scores, old: Scores, time_format: str) -> str:
    metric, change = compared_with_test(new, old)
    figure = _LABELS[metric].format(spell_score(old, metric, time_format, old.model[metric]))
    return f"The result is {change} the {figure} in its own test."


def _some_of(columns: tuple[str, ...]) -> str:
    names = list(columns)
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} other columns"]
    return listed(names)


def split_sentence(scores: Scores | None, split: Split, time_format: str) -> str:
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
        easier = _figure(scores, scores.easier, time_format)
        sentence += f"; on more rows from {familiar}, {easier}"
    if scores.drift:
        return f"{sentence}. {_drift_sentences(scores, scores.drift, time, time_format)}"
    return f"{sentence}."
