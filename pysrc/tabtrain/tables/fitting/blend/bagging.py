"""The default model that is kept: the folds' members, gone on to learn all the rows.

The folds vote on logarithms and trends. The members are weighed by their out-of-fold outputs.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.fitting.blend.auto import (
    LEAST_ROWS,
    Ensemble,
    Line,
    affordable,
    blend,
    detrended,
    plain_line,
    refit_members,
    tamed,
)
from tabtrain.tables.fitting.blend.ridge import Ridge
from tabtrain.tables.fitting.blend.scales import input_logs, lifted, logged_target
from tabtrain.tables.fitting.linear import fit_linear
from tabtrain.tables.fitting.problem import Fit, Problem, Trial
from tabtrain.tables.predicting.predictor import Part
from tabtrain.tables.predicting.tasks import Regression
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.workload import budget

_MOST_BAGGED = 5  # more would slow predictions for next to no gain
_MOST_WEIGHING_OUTPUTS = 20_000
_LINE_SHARE = 0.02  # of the budget


def _is_logged(ensemble: Ensemble) -> bool:
    return isinstance(ensemble.target, Regression) and ensemble.target.log


def _ramp_inputs(part: Part, rows: int) -> Array:
    return part.features.origins(rows)[: len(part.features.ramps.source)]


def _voted_scales(problem: Problem, ensembles: Sequence[Ensemble]) -> Steps[Problem]:
    if np.mean([*map(_is_logged, ensembles)]) > 0.5:
        problem = replace(problem, target=logged_target(problem) or problem.target)
    lines = [each.line for each in ensembles if each.line]
    if lines and np.mean([bool(each.part.features.logs) for each in lines]) > 0.5:
        problem = replace(problem, logs=(yield from input_logs(problem)))
    return problem.with_target_scaled()


def _voted_line(problem: Problem, lines: Sequence[Line], nanoseconds: float) -> Steps[Line]:
    penalty, rows = float(np.median([each.penalty for each in lines])), len(problem.cells)
    ridge = yield from Ridge.of(affordable(problem, by_class=True), nanoseconds)
    part = yield from ridge.part(penalty)
    votes = Counter(at for e in lines for at in _ramp_inputs(e.part, rows)[e.straight].tolist())
    chosen = [at for at, count in votes.items() if count > len(lines) / 2]
    ramps = part.features.ramps
    straight = np.isin(_ramp_inputs(part, rows), chosen) & (ramps.low < ramps.high)
    return Line(part, penalty, np.flatnonzero(straight))


def _unseen_outputs(problem: Problem, trials: Sequence[Trial]) -> Steps[tuple[list[Array], Array]]:
    """Each member's out-of-fold outputs, on the problem's scale, and the rows that they are of."""
    outputs = sum(len(each.rows) for each in trials) * problem.target.width
    trials = [
        each.take(slice(None, None, outputs // _MOST_WEIGHING_OUTPUTS + 1)) for each in trials
    ]
    found = []
    for trial in trials:
        ensemble = trial.fit.ensemble
        assert ensemble is not None
        members = yield from ensemble.outputs(problem, trial.cells)
        if isinstance(own := ensemble.target, Regression):
            floor = problem.actual.min() if problem.learns_logarithm else -np.inf
            members = [problem.target.scaled(np.maximum(own.unscaled(e), floor)) for e in members]
        found.append(members)
    rows = np.concatenate([each.rows for each in trials])
    return [np.concatenate(each) for each in zip(*found, strict=True)], rows


@staged
def bag_ensembles(whole: Problem, trials: Sequence[Trial], trees_alone: bool) -> Steps[Fit]:
    if trees_alone and whole.rows < LEAST_ROWS:
        raise TabtrainError(
            f"Trees need at least {LEAST_ROWS} training rows, and there are {whole.rows}. "
            "Add rows, or choose a linear model",
            Option("model", "linear"),
            ".",
        )
    if fit := (yield from plain_line(whole, trees_alone)):
        return fit
    trials = [each for each in trials if each.fit.ensemble]
    if not trials:
        return (yield from fit_linear(whole))
    seen = np.bincount(np.concatenate([each.fitted for each in trials]), minlength=whole.rows)
    has_new_rows = not seen.all()
    chosen = [max(trials, key=lambda each: len(each.fitted))] if has_new_rows else trials
    ensembles = [each.fit.ensemble for each in chosen if each.fit.ensemble]

    tame, notes = tamed(whole)
    tame = yield from _voted_scales(tame, ensembles)
    problem, nanoseconds = affordable(tame), budget(whole.rows)
    alike = [each for each in ensembles if _is_logged(each) == problem.learns_logarithm]
    alike, line = (alike or ensembles)[:_MOST_BAGGED], None
    if lines := [each.line for each in alike if each.line]:
        line = yield from _voted_line(problem, lines, _LINE_SHARE * nanoseconds)
    forests = [forest for each in ensembles[:_MOST_BAGGED] for forest in each.forests]
    ensemble = Ensemble(problem.target, line, forests, [net for each in alike for net in each.nets])
    problem = yield from detrended(problem, line)
    # Under drift the latest rows matter most, and no fold chose its splits by them.
    refitting = refit_members(problem, ensemble, nanoseconds, afresh=problem.splitter.by_time)
    ensemble = yield from stage("Refitting the members", 1, refitting)

    # A fold that chose the other scale says little about these members.
    same = [
        e for e in trials if e.fit.ensemble and _is_logged(e.fit.ensemble) == tame.learns_logarithm
    ]
    outputs, rows = yield from _unseen_outputs(tame, same or trials)
    predictor, mixed = yield from blend(tame, ensemble, outputs, rows)
    if problem.rows < whole.rows:
        notes += (f"Fitted on a random {problem.rows:,} of the {whole.rows:,} rows.",)
    if isinstance(target := predictor.target, Regression) and target.log > whole.learns_logarithm:
        errors = tame.scaled_target[rows] - mixed[:, 0]
        predictor = replace(predictor, target=lifted(target, errors))
        name = shorten(target.name)
        notes += (f"{name} has a long tail, and validation chose to learn its logarithm.",)
    return Fit(predictor, problem.rows, notes)
