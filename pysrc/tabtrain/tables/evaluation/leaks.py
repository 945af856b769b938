"""Finding inputs that give the answer away."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.steps import Steps, within
from tabtrain.tables.fitting.problem import Problem, mean_and_spread, root_mean_square
from tabtrain.tables.fitting.solvers import least_squares

_LEAST_ROWS = 12
_EXACT = 1e-3  # of the target's standard deviation, which allows for rounding
_MOST_TERMS = 6


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    sentence: str


def _leak(problem: Problem, columns: list[int], finding: str) -> Leak:
    names = tuple(problem.inputs[at].name for at in columns)
    them = "them" if len(names) > 1 else "it"
    return Leak(
        names,
        f"The inputs give the answer away: {finding}. If you will not know "
        f"{' and '.join(names)} when you predict, leave {them} out and train again.",
    )


def _median(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2])


def _sum_of_columns(cells: Array, actual: Array) -> Steps[tuple[Array, Array] | None]:
    """The few columns, if any, whose weighted sum is the target, and weights with a constant."""
    complete = ~np.isnan(cells).any(axis=0)
    cells, actual = cells[:, complete], actual[complete]
    if len(actual) < max(len(cells) + 5, _LEAST_ROWS) or not np.ptp(actual):
        return None
    centers, scales = np.array([mean_and_spread(each) for each in (*cells, actual)]).T
    scaled = np.vstack([cells, actual]).T / scales - centers / scales
    target = scaled[:, -1]
    # A few giant rows can fit well enough to hide that the ordinary ones do not.
    usual = _median(np.abs(target - _median(target))) or 1.0

    def exact_weights(columns: list[int]) -> Steps[Array | None]:
        weights = (yield from least_squares(scaled[:, columns], target))[:-1, 0]
        errors = np.abs(scaled[:, columns] @ weights - target)
        return weights if max(root_mean_square(errors), _median(errors) / usual) < _EXACT else None

    if (every := (yield from exact_weights(list(range(len(cells)))))) is None:
        return None
    # Dropping columns one at a time leaves a short formula even among columns that overlap.
    ranked: list[int] = np.argsort(-np.abs(every), kind="stable")[:12].tolist()
    chosen = sorted(ranked)
    for column in reversed(ranked):
        fewer = [at for at in chosen if at != column]
        if fewer and (yield from exact_weights(fewer)) is not None:
            chosen = fewer
    weights = yield from exact_weights(chosen)
    if weights is None or len(chosen) > _MOST_TERMS:
        return None
    with np.errstate(all="ignore"):
        slopes = weights * scales[-1] / scales[chosen]
        constant = centers[-1] - slopes @ centers[chosen]
    return np.array(chosen), np.append(slopes, constant * (abs(constant) > _EXACT * scales[-1]))


def _formula(names: list[str], weights: Array) -> str:
    terms = []
    for name, weight in zip([*names, ""], weights.tolist(), strict=True):
        size = f"{abs(weight):.4g}"
        term = size if not name else name if size == "1" else f"{size} × {name}"
        terms += [f"{'-' if weight < 0 else '+'} {term}"] * bool(weight)
    return " ".join(terms).removeprefix("+ ")


def _decides(values: Array, actual: Array, is_category: bool, classes: int) -> bool:
    """Whether rows with the same value, or in a few ranges of values, share their target."""
    order = np.argsort(values, kind="stable")
    values, actual = np.nan_to_num(values[order], nan=np.inf), actual[order]
    same_value, same_target = values[1:] == values[:-1], actual[1:] == actual[:-1]
    surprises = np.count_nonzero(actual != _median(actual))
    if surprises < 5 or (same_value & ~same_target).any():
        return False
    if same_value.mean() >= 0.75:
        return True
    return not is_category and int(np.count_nonzero(~same_target)) < classes


def find_leak(problem: Problem, ranked: list[int]) -> Steps[Leak | None]:
    """Looks at training rows, and at the columns in order of importance."""
    problem = problem.at_most(2000)
    inputs, target, cells, actual = problem.inputs, problem.target, problem.cells, problem.actual
    if problem.rows < _LEAST_ROWS or len(inputs) < 2:  # a lone input is the relation being sought
        return None
    numbers = [at for at in ranked if inputs[at].is_measure and target.task == "regression"]
    mostly_full = [at for at in numbers if np.isnan(cells[at]).mean() < 0.5]
    for count in sorted({len(mostly_full), min(len(mostly_full), 5)} - {0}):
        columns = sorted(mostly_full[:count])
        if found := (yield from within(_sum_of_columns(cells[columns], actual), 0, 0)):
            used = [columns[at] for at in found[0]]
            formula = _formula([inputs[at].name for at in used], found[1])
            return _leak(problem, used, f"{target.name} = {formula}")
    for first, second in combinations(sorted(numbers[:6]), 2):
        for a, sign, b in ((first, "×", second), (first, "/", second), (second, "/", first)):
            with np.errstate(all="ignore"):
                values = cells[a] * cells[b] if sign == "×" else cells[a] / cells[b]
            values[~np.isfinite(values)] = np.nan
            if found := (yield from within(_sum_of_columns(values[None], actual), 0.5, 0.5)):
                formula = _formula([f"{inputs[a].name} {sign} {inputs[b].name}"], found[1])
                return _leak(problem, [a, b], f"{target.name} = {formula}")
    for at in ranked:
        if _decides(cells[at], actual, inputs[at].is_category, len(target.classes)):
            return _leak(problem, [at], f"{inputs[at].name} alone decides {target.name}")
        yield 1.0
    return None
