"""The opening of a verdict: at most two short sentences and three numbers, with no term of art.

The first says whether the model is useful and for which rows, and the second how far off it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tabtrain.numbers import show_figures
from tabtrain.score_words import show_share
from tabtrain.stats.splits import Split
from tabtrain.stats.targets import Target
from tabtrain.tables.evaluation.policies import Policies
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.sentences import distances, spell_score
from tabtrain.tables.evaluation.tradeoff import Tradeoff
from tabtrain.words import clipped, counted

Grade = Literal["useful", "slight", "unproven", "leak", "untested"]
_WORTHWHILE = 0.1  # the share of a guess's error or cost that a useful model removes
_WORTHWHILE_LIFT = 1.25  # how many times the cases of a random pick a useful ranking finds
_TOP_SHARE = 0.1  # which the sentence calls a tenth
_LONGEST_NAME = 40
_FEW_ROWS = 30  # on which even a good model may prove nothing
BLANKETS = {"none": "no row", "all": "every row"}


@dataclass(frozen=True)
class Finding:
    grade: Grade
    figures: str
    """The second sentence."""
    label: str
    """The same in two or three words."""
    rival: str = "a guess"


def short_name(name: str) -> str:
    return clipped(name, _LONGEST_NAME)


def case_name(target: Target, position: int) -> str:
    return f"{short_name(target.name)} = {short_name(target.classes[position])}"


def _grade(is_proven: bool, is_worthwhile: bool) -> Grade:
    if not is_proven:
        return "unproven"
    return "useful" if is_worthwhile else "slight"


def _of_numbers(scores: Scores, target: Target) -> Finding:
    """Against whichever fixed guess is nearest, which on a long tail is not the average."""
    constants = [each for name, each in scores.baselines.items() if name != "linear"]
    error, guess = scores.model["mae"], min(each["mae"] for each in constants)
    own, other = (spell_score(scores, "mae", target.time_format, e) for e in (error, guess))
    said = f"It is typically off by {own} in {short_name(target.name)}, against {other} for "
    said += "the best fixed guess"
    # A model of logarithms can win on their scale, and yet be further off in the table's units.
    has_smaller_misses = scores.model["rmse"] < min(each["rmse"] for each in constants)
    is_proven = scores.beats_a_guess and (error < guess or has_smaller_misses)
    if is_proven and error >= guess:
        said += ", but has fewer big misses"
    grade = _grade(is_proven, error <= (1 - _WORTHWHILE) * guess)
    return Finding(grade, f"{said}.", f"Off by {own}")


def _of_classes(scores: Scores, target: Target) -> Finding:
    counts = [sum(row) for row in scores.confusion]
    own, guess = scores.model["accuracy"], max(counts) / sum(counts)
    commonest = short_name(target.classes[counts.index(max(counts))])
    said = (
        f"It predicts {short_name(target.name)} correctly {show_share(own)} of the time, "
        f"against {show_share(guess)} for always saying {commonest}."
    )
    is_worthwhile = own - guess > _WORTHWHILE * (1 - guess)
    return Finding(_grade(scores.beats_a_guess, is_worthwhile), said, f"{show_share(own)} right")


def _is_worthwhile_lift(own: float, usual: float) -> bool:
    """Of two shares of cases. Where nearly all rows are cases, only the others can become rarer."""
    return own >= _WORTHWHILE_LIFT * usual or 1 - usual >= _WORTHWHILE_LIFT * (1 - own)


def _of_ranking(scores: Scores, case: str, tested: Tradeoff) -> Finding:
    top = _TOP_SHARE * tested.rows
    own, usual = tested.cases_in_top(top) / top, tested.cases / tested.rows
    said = (
        f"In the tenth that it ranks highest, {show_share(own)} have {case}, "
        f"against {show_share(usual)} of all rows."
    )
    grade = _grade(scores.beats_a_guess, _is_worthwhile_lift(own, usual))
    return Finding(grade, said, "Ranks the rows")


def _of_costs(scores: Scores, policies: Policies) -> Finding:
    own, none, every = (show_figures(policies.cost(name)) for name in ("model", "none", "all"))
    said = (
        f"In the test its mistakes cost {own}, against {none} for flagging no row "
        f"and {every} for flagging every row."
    )
    is_worthwhile = policies.saving >= _WORTHWHILE * policies.cost(policies.best_blanket)
    grade = _grade(scores.beats_a_guess and policies.clearly_saves(scores.widening), is_worthwhile)
    rival = f"flagging {BLANKETS[policies.best_blanket]}"
    return Finding(grade, said, f"Saves {show_figures(policies.saving)}", rival)


def _of_flags(scores: Scores, policies: Policies) -> Finding:
    own, chance = policies.outcomes["model"], policies.outcomes["random"]
    if not own.flagged:
        return Finding("unproven", "With this setting it flags no row at all.", "")
    said = (
        f"In a table this size, its top {own.flagged:,} hold about "
        f"{counted(own.found, 'real case')}, against {chance.found:,} for a random pick."
    )
    is_proven = scores.beats_a_guess and own.found > chance.found
    grade = _grade(
        is_proven, _is_worthwhile_lift(own.found / own.flagged, policies.cases / policies.rows)
    )
    return Finding(grade, said, f"Finds {own.found:,} in {own.flagged:,}", "a random pick")


def judge(
    scores: Scores, target: Target, tested: Tradeoff | None, policies: Policies | None
) -> Finding:
    """In the terms of the user's costs or budget, if there are any."""
    if policies:
        return (_of_costs if policies.costs else _of_flags)(scores, policies)
    if not target.classes:
        return _of_numbers(scores, target)
    plain = _of_classes(scores, target)
    if tested and scores.ranking and (scores.headline_metric == "auc" or plain.grade == "slight"):
        return _of_ranking(scores, case_name(target, tested.positive), tested)
    return plain


def new_rows(scores: Scores, split: Split, with_number: bool) -> str:
    """The rows that the test stands for."""
    rows = "new rows like these"
    if split.kind == "time":
        rows = "rows that come soon after these"
        if with_number and (drift := scores.drift) and drift.ahead:
            unit = "" if drift.in_days else f" in {short_name(split.columns[0])}"
            rows = f"rows up to {distances(drift, drift.ahead)}{unit} later than these"
    return rows


def opening_sentences(
    grade: Grade, finding: Finding, tested: int, rows: str, groups: Sequence[str], case: str
) -> str:
    """case names what the model flags, if the user has said when it should."""
    if groups:
        new = f"with a new {short_name(groups[0])}" if len(groups) == 1 else "from a new group"
        # Success on new groups holds for known ones too, but failure need not.
        rows += f", even {new}" if grade == "useful" else f" {new}"
    advice = f": act on those that it flags as {case}" if case else ""
    doubt = f"Do not rely on the model for {rows}: it does not clearly beat {finding.rival}."
    if tested < _FEW_ROWS:
        doubt = f"Too few rows were tested to show that the model is useful for {rows}."
    first = {
        "useful": f"The model is useful for {rows}{advice}.",
        "slight": f"The model helps only a little with {rows}.",
        "unproven": doubt,
        "leak": "Do not trust the model yet: its inputs seem to give the answer away.",
    }[grade]
    return f"{first} {finding.figures}"
