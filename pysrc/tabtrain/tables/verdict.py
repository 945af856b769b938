"""A model's verdict, for someone who must decide whether to use it and knows no statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tabtrain.numbers import show_figures
from tabtrain.score_words import show_share
from tabtrain.tables.evaluation.opening import (
    BLANKETS,
    Grade,
    case_name,
    judge,
    new_rows,
    opening_sentences,
    short_name,
)
from tabtrain.tables.evaluation.policies import Policies
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.tradeoff import Tradeoff
from tabtrain.tables.inspection.drivers import main_drivers, raising_values
from tabtrain.words import counted, listed

if TYPE_CHECKING:
    from tabtrain.tables.model import Model

_UNTESTED = "The model was not tested, so there is no telling how it does on new rows."
_LABELS: dict[Grade, str] = {"leak": "May be a leak", "unproven": "No clear gain"}


@dataclass(frozen=True, repr=False)
class PlainVerdict:
    """As text, it is the opening, the drivers and any leak. Any but the first may be empty."""

    grade: Grade
    label: str
    """In two or three words."""
    opening: str
    drivers: str = ""
    leak: str = ""
    advice: str = ""
    """With a threshold, a budget or costs: what to do, and what that gains."""
    method: str = ""
    """How rows can have both taught the model and tested it, or how a new table compares."""

    def __repr__(self) -> str:
        return " ".join(filter(None, (self.opening, self.drivers, self.leak)))


def _drivers(model: "Model") -> str:
    if not (names := main_drivers(model.importances)):
        return ""
    target = short_name(model.target)
    if len(model.classes) > 2:
        return f"What tells most about {target}: {listed([*map(short_name, names)])}."
    curves, texts = {each.name: each for each in model.curves}, []
    for name in names:
        text = short_name(name)
        if name in curves:
            text = raising_values(curves[name], text, model.positive)
        elif any(each.vocabulary for each in model.inputs if each.name == name):
            text = f"the words in {text}"
        texts.append(text)
    more = (
        case_name(model.predictor.target, model.positive) if model.classes else f"higher {target}"
    )
    return f"What points most to {more}: {listed(texts)}."


def _method(model: "Model", scores: Scores) -> str:
    tested, learned = counted(scores.rows, "row"), f"{model.training_rows:,}"
    if not model.learned_from_test_rows:
        return f"The model was tested on {tested}, and learned from {learned} others."
    if scores.rows == model.training_rows:
        return (
            f"To test it, the {tested} were hidden, some at a time, from trial models that then "
            "had to predict them. Only afterwards did the final model learn from them all."
        )
    return (
        f"To test it, {tested} had to be predicted by a trial model that never saw them. "
        f"Only afterwards did the final model learn from {learned}, with those among them."
    )


def _savings(policies: Policies) -> str:
    parts = []
    for name, rows in BLANKETS.items():
        saving = policies.cost(name) - policies.cost("model")
        each = show_figures(saving / policies.rows, 2 if saving < 100 * policies.rows else 3)
        parts.append(f"{show_figures(saving)} ({each} a row) against flagging {rows}")
    return f"on {counted(policies.rows, 'row')} it saves {listed(parts)}"


def _advice(model: "Model", policies: Policies, grade: Grade, case: str) -> str:
    own, prices = policies.outcomes["model"], ""
    if policies.costs:
        miss, alarm = (show_figures(each, 6 if each < 1000 else 3) for each in policies.costs)
        prices = f"With a miss costing {miss} and a false alarm {alarm}, "
    if grade == "leak":
        return "Settle the warning first. Until then, these figures may be far too hopeful."
    if grade == "unproven" and prices:
        return f"{prices}it is not clearly cheaper than flagging {BLANKETS[policies.best_blanket]}."
    if grade == "unproven":
        return "Picking rows at random may do as well."
    found = f"finds {show_share(own.found / policies.cases)} of the real cases"
    if model.recipe.budget_count:
        top = f"act on the top {own.flagged:,}"
        return f"Rank the rows by their chance of {case}, and {top}. That {found}."
    said = (
        f"Flag a row, and treat it as {case}, when the model gives that a chance of "
        f"{show_figures(100 * (model.threshold or 0.5))}% or more. "
        f"That flags {show_share(own.flagged / policies.rows)} of the rows, and {found}."
    )
    return f"{said} {prices}{_savings(policies)}." if prices else said


def verdict_on(
    model: "Model",
    scores: Scores,
    tested: Tradeoff | None,
    policies: Policies | None,
    rows: str,
    groups: Sequence[str] = (),
) -> PlainVerdict:
    """By the scores of some rows, which stand for those that `rows` names, of any new `groups`."""
    target = model.predictor.target
    finding = judge(scores, target, tested, policies)
    grade = "leak" if model.leak else finding.grade
    case = case_name(target, model.positive) if policies else ""
    return PlainVerdict(
        grade,
        _LABELS.get(grade, finding.label),
        opening_sentences(grade, finding, scores.rows, rows, groups, case),
        _drivers(model) if scores.beats_a_guess or model.leak else "",
        model.leak.sentence if model.leak else "",
        _advice(model, policies, grade, case) if policies else "",
    )


def own_verdict(model: "Model") -> PlainVerdict:
    """By the model's own test. It needs nothing but the model's file."""
    if not (scores := model.scores):
        leak = model.leak.sentence if model.leak else ""
        label = _LABELS["leak"] if leak else "Not scored"
        return PlainVerdict("untested", label, _UNTESTED, _drivers(model), leak)
    policies = model.policies
    rows = new_rows(scores, model.split, with_number=not policies)
    verdict = verdict_on(model, scores, model.tested_tradeoff, policies, rows, model.split.groups)
    return replace(verdict, method=_method(model, scores))
