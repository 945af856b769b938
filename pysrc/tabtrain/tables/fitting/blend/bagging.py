"""The default model that is kept: a bag of the folds' members, each refitted on all the rows.

The folds vote on logarithms and trends. The members are weighed by their out-of-fold outputs.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import Option, TabtrainError
from tabtrain.stats.targets import Regression
from tabtrain.steps import Steps, stage, staged
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.fitting.blend.ensemble import (
    LEAST_ROWS,
    Ensemble,
    EnsembleFit,
    LinearMember,
    blend,
    detrended,
    linear_fallback,
    refit_members,
    subsample,
    winsorize_target,
)
from tabtrain.tables.fitting.blend.log_transforms import input_logs, logged_target, with_smearing
from tabtrain.tables.fitting.blend.ridge import Ridge
from tabtrain.tables.fitting.linear import fit_linear
from tabtrain.tables.fitting.results import Fit, FoldResult, rows_of, thinned
from tabtrain.tables.predicting.predictor import Member
from tabtrain.tables.workload import budget
from tabtrain.words import quoted

_MOST_BAGGED = 5  # more would slow predictions for next to no gain
_MOST_WEIGHING_OUTPUTS = 20_000
_LINE_SHARE = 0.02  # of the budget


def _ensemble_of(result: FoldResult) -> Ensemble:
    assert isinstance(result.fit, EnsembleFit)
    return result.fit.ensemble


def _is_logged(ensemble: Ensemble) -> bool:
    return isinstance(ensemble.target, Regression) and ensemble.target.log


def _ramp_inputs(member: Member, rows: int) -> Array:
    return member.features.origins(rows)[: len(member.features.ramps.source)]


def _voted_scales(problem: Problem, ensembles: Sequence[Ensemble]) -> Steps[Problem]:
    if np.mean([*map(_is_logged, ensembles)]) > 0.5:
        problem = replace(problem, target=logged_target(problem) or problem.target)
    lines = [each.line for each in ensembles if each.line]
    if lines and np.mean([bool(each.member.features.logs) for each in lines]) > 0.5:
        problem = replace(problem, logs=(yield from input_logs(problem)))
    return problem.with_target_scaled()


def _voted_line(
    problem: Problem, lines: Sequence[LinearMember], nanoseconds: float
) -> Steps[LinearMember]:
    penalty, rows = float(np.median([each.penalty for each in lines])), len(problem.cells)
    ridge = yield from Ridge.of(subsample(problem, by_class=True), nanoseconds)
    member = yield from ridge.member(penalty)
    votes = Counter(
        at for e in lines for at in _ramp_inputs(e.member, rows)[e.linear_ramps].tolist()
    )
    chosen = [at for at, count in votes.items() if count > len(lines) / 2]
    ramps = member.features.ramps
    is_linear = np.isin(_ramp_inputs(member, rows), chosen) & (ramps.low < ramps.high)
    return LinearMember(member, penalty, np.flatnonzero(is_linear))


def _out_of_fold_outputs(
    problem: Problem, results: Sequence[FoldResult]
) -> Steps[tuple[list[Array], Array]]:
    """Each member's out-of-fold outputs, on the problem's scale, and the rows that they are of."""
    results = thinned(results, _MOST_WEIGHING_OUTPUTS, problem.target.width)
    found = []
    for result in results:
        ensemble = _ensemble_of(result)
        own_outputs = yield from ensemble.outputs(problem, result.cells)
        if isinstance(own := ensemble.target, Regression):
            floor = problem.actual.min() if problem.learns_logarithm else -np.inf
            own_outputs = [
                problem.target.scaled(np.maximum(own.unscaled(e), floor)) for e in own_outputs
            ]
        found.append(own_outputs)
    return [np.concatenate(each) for each in zip(*found, strict=True)], rows_of(results)


@staged
def bag_ensembles(whole: Problem, results: Sequence[FoldResult], trees_alone: bool) -> Steps[Fit]:
    if trees_alone and whole.rows < LEAST_ROWS:
        raise TabtrainError(
            f"Trees need at least {LEAST_ROWS} training rows, and there are {whole.rows}. "
            "Add rows, or choose a linear model",
            Option("model", "linear"),
            ".",
        )
    if fit := (yield from linear_fallback(whole, trees_alone)):
        return fit
    results = [each for each in results if isinstance(each.fit, EnsembleFit)]
    if not results:
        return (yield from fit_linear(whole))
    seen = np.bincount(np.concatenate([each.train for each in results]), minlength=whole.rows)
    has_new_rows = not seen.all()
    chosen = [max(results, key=lambda each: len(each.train))] if has_new_rows else results
    ensembles = [*map(_ensemble_of, chosen)]

    clipped, notes = winsorize_target(whole)
    clipped = yield from _voted_scales(clipped, ensembles)
    problem, nanoseconds = subsample(clipped), budget(whole.rows)
    alike = [each for each in ensembles if _is_logged(each) == problem.learns_logarithm]
    alike, line = (alike or ensembles)[:_MOST_BAGGED], None
    if lines := [each.line for each in alike if each.line]:
        line = yield from _voted_line(problem, lines, _LINE_SHARE * nanoseconds)
    boosted = [trees for each in ensembles[:_MOST_BAGGED] for trees in each.boosted]
    ensemble = Ensemble(problem.target, line, boosted, [mlp for each in alike for mlp in each.mlps])
    problem = yield from detrended(problem, line)
    # Under drift the latest rows matter most, and no fold chose its splits by them.
    refitting = refit_members(problem, ensemble, nanoseconds, has_drift=problem.splitter.by_time)
    ensemble = yield from stage("Refitting the members", 1, refitting)

    # A fold that chose the other scale says little about these members.
    same = [e for e in results if _is_logged(_ensemble_of(e)) == clipped.learns_logarithm]
    outputs, rows = yield from _out_of_fold_outputs(clipped, same or results)
    predictor, mixed = yield from blend(clipped, ensemble, outputs, rows)
    if problem.rows < whole.rows:
        notes += (f"Fitted on a random {problem.rows:,} of the {whole.rows:,} rows.",)
    if isinstance(target := predictor.target, Regression) and target.log > whole.learns_logarithm:
        errors = clipped.scaled_target[rows] - mixed[:, 0]
        predictor = replace(predictor, target=with_smearing(target, errors))
        name = quoted(target.name)
        notes += (f"{name} has a long tail, and validation chose to learn its logarithm.",)
    return Fit(predictor, problem.rows, notes)
