"""The search for a leak among a problem's columns, and the warning that it gives."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.numbers import show_figures
from tabtrain.steps import Steps
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.inspection.leaks.formulas import Formula, find_formula, typos_allowed
from tabtrain.tables.inspection.leaks.rules import (
    best_cut,
    cut_exceptions,
    lookup_exceptions,
    order_exceptions,
    separating_weights,
)
from tabtrain.words import counted, listed

_LEAST_ROWS = 12
_MOST_ROWS = 2000
# How many of the most important columns each search tries. A leak is always among the first.
_MOST_SUMMED = 30
_MOST_MULTIPLIED = 5
_MOST_ALONE = 8
_MOST_CUT = 4
_MOST_CUT_CLASSES = 5  # the commonest
_MOST_BANDS = 10  # different values, for a column to be a binning of the target
_CONCORDANCE = 0.8  # Kendall's tau of neighbouring rows, from which a product is worth a fit


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    sentence: str


def _leak(problem: Problem, columns: list[int], finding: str) -> Leak:
    names = tuple(problem.inputs[at].name for at in sorted(columns))
    them = "them" if len(names) > 1 else "it"
    return Leak(
        names,
        f"The inputs give the answer away: {finding}. If you will not know "
        f"{listed(names)} when you predict, leave {them} out and train again.",
    )


def _nearly(exceptions: int) -> str:
    return " in nearly every row" if exceptions else ""


def _equation(problem: Problem, formula: Formula, names: list[str]) -> str:
    text = f"{problem.target.name} = {formula.spell(names)}"
    if formula.within:
        unit = 10.0 ** (math.floor(math.log10(formula.within)) - 1)
        text += f", to within {show_figures(math.ceil(formula.within / unit - 1e-6) * unit)}"
    if formula.exceptions:
        text += f", in all but {counted(formula.exceptions, 'row')}"
    return text


def _sum(problem: Problem, numbers: list[int]) -> Steps[Leak | None]:
    sample = problem.cells[:, :: problem.rows // _MOST_ROWS + 1]
    mostly_full = [at for at in numbers if np.isnan(sample[at]).mean() < 0.5]
    # Fewer columns leave more complete rows, and need fewer.
    for count in sorted({min(len(mostly_full), most) for most in (3, 8, _MOST_SUMMED)} - {0})[::-1]:
        columns = mostly_full[:count]
        if found := (yield from find_formula(problem.cells[columns], problem.actual)):
            found = found.in_order_of(columns)
            names = [problem.inputs[at].name for at in columns]
            used = [columns[at] for at in found.used]
            return _leak(problem, used, _equation(problem, found, names))
        yield 0.0
    return None


def _product(problem: Problem, sample: Problem, numbers: list[int]) -> Steps[Leak | None]:
    def combined(cells: Array, first: int, sign: str, second: int) -> Array:
        with np.errstate(all="ignore"):
            values = cells[first] * cells[second] if sign == "×" else cells[first] / cells[second]
        return np.where(np.isfinite(values), values, np.nan)

    for a, b in combinations(sorted(numbers[:_MOST_MULTIPLIED]), 2):
        for first, sign, second in ((a, "×", b), (a, "/", b), (b, "/", a)):
            if _goes_with(combined(sample.cells, first, sign, second), sample.actual):
                values = combined(problem.cells, first, sign, second)
                if found := (yield from find_formula(values[None], problem.actual)):
                    name = f"{problem.inputs[first].name} {sign} {problem.inputs[second].name}"
                    return _leak(problem, [a, b], _equation(problem, found, [name]))
        yield 0.0
    return None


def _goes_with(values: Array, actual: Array) -> bool:
    """A quick sign that the target may be a line of these values."""
    known = ~np.isnan(values)
    values, actual = values[known], actual[known]
    agreement = np.sign(values[1:] / 2 - values[:-1] / 2) * np.sign(np.diff(actual))
    return bool(abs(agreement.sum()) > _CONCORDANCE * np.count_nonzero(agreement))


def _cut_classes(problem: Problem) -> list[int]:
    """The classes to try to cut off from the rest."""
    counts = np.bincount(problem.actual)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CUT_CLASSES]
    return [1] if len(counts) == 2 else commonest.tolist()


def _decides(problem: Problem, position: int, exceptions: int) -> str:
    name, classes = problem.target.name, problem.target.classes
    decided = name if len(classes) == 2 else f"whether {name} is {classes[position]}"
    return f"decides {decided}{_nearly(exceptions)}"


def _by_lookup(problem: Problem, at: int) -> str | None:
    each, cells, actual = problem.inputs[at], problem.cells[at], problem.actual
    keys = problem.splitter.groups
    # A name that only tells entities apart decides anything that is constant for each.
    most = (problem.rows if keys is None else np.count_nonzero(np.bincount(keys))) / 4
    tried = [(each.name, cells)]
    if not each.is_category:
        most = min(most, int(np.count_nonzero(np.diff(np.sort(actual)))) + 2)
        tried.append((f"whether {each.name} is empty", np.isnan(cells) * 1.0))
        tried.append((f"whether {each.name} is 0", (cells == 0) * 1.0))
    for subject, values in tried:
        if (exceptions := lookup_exceptions(values, actual, most)) is not None:
            return f"{subject} alone decides {problem.target.name}{_nearly(exceptions)}"
    return None


def _by_size(problem: Problem, at: int) -> str | None:
    each, target = problem.inputs[at], problem.target
    known = np.abs(problem.cells[at]) < 1e100
    if known.mean() < 0.5 or each.format.kind == "date" or each.name == problem.splitter.column:
        return None  # what only ever grows, such as a running total, is in order of time
    values, actual = problem.cells[at, known], problem.actual[known]
    if target.task == "classification":
        for position in () if each.is_category else _cut_classes(problem):
            if (exceptions := cut_exceptions(values, actual == position)) is not None:
                return f"{each.name} alone {_decides(problem, position, exceptions)}"
        return None
    for sign, verb in () if each.is_category else ((1, "rises"), (-1, "falls")):
        if (exceptions := order_exceptions(values, sign * actual)) is not None:
            return f"{target.name} {verb} in step with {each.name}{_nearly(exceptions)}"
    is_coarse = np.count_nonzero(np.diff(np.sort(values / 2))) < _MOST_BANDS
    if is_coarse and np.abs(actual).max() < 1e100:
        for end in (actual.argmin(), actual.argmax()):
            # Two neighbouring bands meet in a crowd. Two doses leave a valley at their own scale.
            is_positive, distances = values == values[end], np.abs(actual - actual[end])
            others = np.flatnonzero(~is_positive)
            others = others[np.argsort(distances[others], kind="stable")]
            near = is_positive | np.isin(values, values[others[typos_allowed(len(others)) :][:1]])
            is_cut = cut_exceptions(actual[near], is_positive[near]) is not None
            if is_cut and (exceptions := cut_exceptions(actual, is_positive)) is not None:
                return f"{each.name} is a band of {target.name} itself{_nearly(exceptions)}"
    return None


def _cut_through_sum(problem: Problem, numbers: list[int]) -> Steps[Leak | None]:
    for count in range(2, min(len(numbers), _MOST_CUT) + 1):
        columns = sorted(numbers[:count])
        known = (np.abs(problem.cells[columns]) < 1e100).all(axis=0)
        cells, names = problem.cells[columns][:, known], [problem.inputs[at].name for at in columns]
        for position in _cut_classes(problem) if known.mean() > 0.5 else ():
            is_positive = problem.actual[known] == position
            yield 0.0
            if not all(best_cut(each, is_positive)[1].any() for each in cells):
                continue  # one column parts them, and was not found suspect
            if (weights := separating_weights(cells, is_positive)) is None:
                continue
            signs = np.where(weights * weights[0] < 0, -1.0, 1.0)
            plain = Formula(list(range(count)), np.append(signs, 0), 0, 0).spell(names)
            sums = (plain, signs, 0), (f"a weighted sum of {listed(names)}", weights, count - 1)
            for subject, tried, free in sums:
                if (exceptions := cut_exceptions(tried @ cells, is_positive, free)) is not None:
                    finding = f"{subject} {_decides(problem, position, exceptions)}"
                    return _leak(problem, columns, finding)
    return None


def find_leak(problem: Problem, ranked: list[int]) -> Steps[Leak | None]:
    """ranked has the positions of the inputs, in order of importance."""
    inputs, sample = problem.inputs, problem.at_most(_MOST_ROWS)
    if problem.rows < _LEAST_ROWS or len(inputs) < 2:  # a lone input is the relation being sought
        return None
    ranked = [at for at in ranked if not inputs[at].vocabulary]
    numbers = [at for at in ranked if inputs[at].format.kind == "number"]
    if problem.target.task == "regression":
        measures = [at for at in ranked if inputs[at].is_measure]
        if leak := (yield from _sum(problem, measures)):
            return leak
        if leak := (yield from _product(problem, sample, numbers)):
            return leak
    for at in ranked[:_MOST_ALONE]:
        if finding := _by_lookup(sample, at) or _by_size(sample, at):
            return _leak(problem, [at], finding)
        yield 0.8
    if problem.target.task == "regression":
        return None
    return (yield from _cut_through_sum(sample, numbers))
