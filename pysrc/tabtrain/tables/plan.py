"""A recipe checked against a table: the inputs, the rows with a target, and how to split them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.randomness import Random
from tabtrain.errors import Option, TabtrainError
from tabtrain.stats.splits import Fold, Split, Splitter
from tabtrain.stats.targets import Classification, Regression, Target, positive_class
from tabtrain.steps import Steps
from tabtrain.tables.features.encoders import learn_input
from tabtrain.tables.features.free_text import is_label
from tabtrain.tables.features.problem import Problem
from tabtrain.tables.features.text_model import with_texts
from tabtrain.tables.plan_notes import left_out_notes, split_notes, task_notes
from tabtrain.tables.predicting.inputs import UNSEEN
from tabtrain.tables.predicting.table_cells import read_cells
from tabtrain.tables.preview import LEAST_ROWS, Role, infer_task, role
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.sampling import is_code
from tabtrain.tables.splitting.choosing import Choice, find_split, split_by
from tabtrain.tables.splitting.duplicates import find_duplicates, ranks
from tabtrain.tables.splitting.probe import Probe, canonical_order
from tabtrain.tables.splitting.times import counts_periods
from tabtrain.tables.table import Column, Table
from tabtrain.tables.workload import FOLDS, MOST_CROSS_VALIDATED
from tabtrain.words import counted, quoted

MAX_CLASSES = 200
MAX_ROWS_TIMES_CLASSES = 30_000_000
_FOLDS_BY_TIME = 4  # each an eighth of the rows ahead
_TEST_FRACTION = 0.2
_TUNING_FRACTION = 0.1  # of a large table that is not tested


@dataclass(frozen=True, eq=False)
class Plan:
    table: Table
    recipe: Recipe
    roles: tuple[Role, ...]
    columns: tuple[Column, ...]
    """The inputs."""
    target: Target
    rows: Array
    """The table's rows that have a target. Splits give positions in this."""
    actual: Array
    """Their targets: numbers, or class numbers."""
    positive: int
    """Of two classes, the position of the one that is looked for."""
    originals: Array
    """For each of them, the position of the row that it is a copy of, or else its own."""
    split: Split
    splitter: Splitter
    notes: tuple[str, ...]

    def hold_out(self) -> Fold:
        share = self.recipe.test_fraction
        random = Random(self.recipe.seed, "test")
        return self.splitter.hold_out(_TEST_FRACTION if share is None else share, random)

    @property
    def sets_test_rows_apart(self) -> bool:
        """A share of a small table has too few rows to tune the model that is kept."""
        share, is_small = self.recipe.test_fraction, len(self.rows) < MOST_CROSS_VALIDATED
        return bool(self.recipe.network or share == 0 or (share and is_small))

    def folds(self) -> list[Fold]:
        """Those that the kept model goes on from. They score it too, unless rows are set apart."""
        random = Random(self.recipe.seed, "test")
        if self.recipe.folds or len(self.rows) < MOST_CROSS_VALIDATED:
            count = self.recipe.folds or (_FOLDS_BY_TIME if self.splitter.by_time else FOLDS)
            return self.splitter.folds(count, random)
        if self.recipe.test_fraction == 0:
            return [self.splitter.hold_out(_TUNING_FRACTION, random)]
        return [self.hold_out()]

    def problem(self, training: Array | slice = slice(None)) -> Steps[Problem]:
        """Every row as numbers, by what the training rows say of the inputs. No target is used."""
        inputs = []
        for column in self.columns:
            order = self.recipe.ordinal.get(column.name)
            inputs.append(learn_input(column, self.rows[training], order, len(self.columns)))
            yield len(inputs) / len(self.columns) / 20
        cells, _ = yield from read_cells(inputs, self.table, self.rows)
        seed = self.recipe.seed
        problem = Problem(tuple(inputs), self.target, cells, self.actual, self.splitter, seed)
        return (yield from with_texts(problem, self.columns, self.rows))


def make_plan(table: Table, recipe: Recipe) -> Steps[Plan]:
    recipe = recipe.spelled_as(table.names)
    for name in recipe.ordinal:
        _check_order(table[name], recipe)
    rows = np.flatnonzero(~table[recipe.target].is_missing)
    target, actual = _read_target(table, recipe, rows)
    positive = _positive(target, actual, recipe)
    roles = {}
    for column in table.columns:
        roles[column.name] = role(table, column, recipe)
        yield 0.2 * len(roles) / len(table.columns)
    numberings = [e for e in table.columns if not e.levels and roles[e.name].reason == "identifier"]
    if not any(each.use == "input" for each in roles.values()):
        roles |= {each.name: Role(each.name, "input") for each in numberings}
    inputs, has_classes = _inputs(table, recipe, roles), isinstance(target, Classification)
    compared = inputs if recipe.split_by is None else [*inputs, table[recipe.split_by]]
    duplicates = yield from find_duplicates(compared, table[recipe.target], rows, has_classes)
    distinct = np.flatnonzero(duplicates.originals == np.arange(len(rows)))
    ordering = canonical_order(table.columns, rows[distinct])
    ordered = distinct[(yield from ordering)]
    probe, choice = Probe(inputs, rows[ordered], actual[ordered], has_classes), Choice()
    if recipe.split_by is not None:
        choice = split_by(table[recipe.split_by], recipe.split_as, probe)
    elif recipe.split_as is None and len(distinct) >= LEAST_ROWS:
        others = [each for each in table.columns if each.name != recipe.target]
        choice = yield from find_split(others, probe)
    roles |= yield from _revised(table, recipe, numberings, choice, probe)
    splitter = Splitter(len(rows), actual if has_classes else None)
    groups = ranks(choice.group, rows) if choice.group else None
    if choice.time:
        keys, name = ranks(choice.time, rows), choice.time[0].name
        splitter = replace(splitter, keys=keys, by_time=True, column=name, entities=groups)
    elif choice.group or len(distinct) < len(rows):
        splitter = replace(splitter, keys=duplicates.keys if groups is None else groups)
    notes = [
        *split_notes(choice, recipe),
        *task_notes(table[recipe.target], recipe, target),
        *left_out_notes(roles.values()),
        *_row_notes(table.rows - len(rows), len(rows) - len(distinct), target),
    ]
    return Plan(
        table,
        recipe,
        tuple(roles.values()),
        tuple(_inputs(table, recipe, roles)),
        target,
        rows,
        actual,
        positive,
        duplicates.originals,
        choice.split,
        splitter,
        tuple(notes),
    )


def _revised(
    table: Table, recipe: Recipe, numberings: list[Column], choice: Choice, probe: Probe
) -> Steps[dict[str, Role]]:
    """The roles that the split and the target change, unless they would leave no input."""
    kept = [each for each in choice.time if each in numberings]
    for column in reversed(numberings):  # of two that count alike, the first is the row's number
        is_spare = choice.split.columns and counts_periods(column)  # it repeats the split's order
        beside = replace(probe, inputs=[*probe.inputs, *kept])
        if not is_spare and (yield from beside.number_helps(column)):
            kept.append(column)
    roles = [Role(each.name, "input") for each in kept]
    for column in filter(is_label, probe.inputs if recipe.inputs is None else []):
        is_wanted = column.name in (*recipe.keep, *recipe.ordinal)
        if not is_wanted and (yield from probe.text_gain(column)) == 1:
            roles.append(Role(column.name, "left out", "free text"))
    for column in _naming(choice.group, probe):
        may_measure = choice.split.found and not column.levels
        if not (may_measure and (not is_code(column) or (yield from probe.number_helps(column)))):
            by_it = replace(recipe, split_by=column.name, split_as="group")
            roles.append(role(table, column, by_it))
    unused = {each.name for each in roles if each.reason}
    is_any_left = any(each.name not in unused for each in probe.inputs)
    return {each.name: each for each in roles if is_any_left or not each.reason}


def _naming(group: Sequence[Column], probe: Probe) -> Iterator[Column]:
    """The inputs that name the groups, as both a customer's number and their address may."""
    count = ranks(group, probe.rows).max() + 1 if group else -1
    for column in probe.inputs:
        is_twin = len(column.levels) == count and ranks([*group, column], probe.rows).max() < count
        if is_twin or [column] == [*group]:
            yield column


def classes_of(table: Table, recipe: Recipe) -> tuple[str, ...]:
    """Those that a model would have, which for a number is none."""
    recipe = recipe.spelled_as(table.names)
    return _read_target(table, recipe, np.flatnonzero(~table[recipe.target].is_missing))[0].classes


def _positive(target: Target, actual: Array, recipe: Recipe) -> int:
    if len(target.classes) != 2:
        if recipe.sets_threshold or recipe.positive is not None:
            raise TabtrainError(
                "A threshold and a positive class need a target of two classes, which "
                f"{quoted(target.name)} is not."
            )
        return 1
    if recipe.positive is None:
        return positive_class(target.classes, actual)
    for spell in (str, str.casefold):
        if spell(recipe.positive) in (spelled := [*map(spell, target.classes)]):
            return spelled.index(spell(recipe.positive))
    choices = " or ".join(map(quoted, target.classes))
    raise TabtrainError(f"The positive class must be {choices}", Option("positive"), ".")


def _inputs(table: Table, recipe: Recipe, roles: Mapping[str, Role]) -> list[Column]:
    names = [each.name for each in roles.values() if each.use == "input"]
    if recipe.inputs is not None:
        names = [name for name in recipe.inputs if name not in recipe.drop]
    if not names:
        opening = f"No column is left to predict {quoted(recipe.target)} from."
        reasons = [each.sentence for each in left_out_notes(roles.values())[:5]]
        raise TabtrainError(
            " ".join([opening, *reasons, "Add a column that varies, or put one back"]),
            Option("keep"),
            ".",
        )
    by_name = {column.name: column for column in table.columns}
    return [by_name[name] for name in names]


def _row_notes(skipped: int, duplicates: int, target: Target) -> Iterator[str]:
    if skipped:
        yield f"Skipped {counted(skipped, 'row')} with no {quoted(target.name)}."
    if duplicates:
        yield (
            f"Found {counted(duplicates, 'duplicate row')}, identical to an earlier row in the "
            "target and every input. Identical rows stay on one side of each split."
        )


def _check_order(column: Column, recipe: Recipe) -> None:
    name = quoted(column.name)
    if column.kind not in ("category", "text"):
        raise TabtrainError(f"Column {name} is in order already. Take it out of ordinal.")
    ordered = learn_input(column, np.arange(0), recipe.ordinal[column.name])
    for level, flag in zip(column.levels, ordered.read(column.levels)[1], strict=True):
        if flag == UNSEEN:
            raise TabtrainError(f"The order for column {name} lacks {quoted(level)}. Add it.")


def _read_target(table: Table, recipe: Recipe, rows: Array) -> tuple[Target, Array]:
    column = table[recipe.target]
    name, values = quoted(column.name), column.values[rows]
    if column.flaw:
        raise TabtrainError(column.flaw)
    if len(rows) < 2:
        raise TabtrainError(
            f"The target {name} has a value in {len(rows)} of {table.rows:,} rows, and training "
            "needs at least 2. Choose another target, or add rows."
        )
    if values.min() == values.max():
        raise TabtrainError(
            f"The target {name} is constant: every row has the same value, so there is nothing "
            "to learn. Choose another target."
        )
    if column.kind == "date":
        raise TabtrainError(f"The target {name} holds dates. Predict a number of days instead.")
    if (recipe.task or infer_task(column, table)) == "regression":
        if column.kind != "number":
            raise TabtrainError(
                f"Regression needs numbers, but {name} holds {quoted(column.levels[values[0]])}. "
                "Choose classification, or read the column as numbers",
                Option("kinds"),
                ".",
            )
        if recipe.log_target and values.min() < 0:
            raise TabtrainError(
                f"A log target cannot be negative, but {name} holds {values.min():g}. Turn it off."
            )
        if np.abs(values).max() > 1e150:
            raise TabtrainError(f"The target {name} has values beyond 1e150. Use a larger unit.")
        return Regression(column.name, recipe.log_target, time_format=column.format.clock), values
    if recipe.log_target:
        raise TabtrainError(f"{name} is read as classes, which have no log. Choose regression.")
    distinct, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    most = min(MAX_CLASSES, MAX_ROWS_TIMES_CLASSES // len(rows))
    if len(distinct) > most or len(distinct) == len(rows) > 10:
        remedy = "regression" if column.kind == "number" else "a column whose values repeat"
        raise TabtrainError(
            f"The target {name} has {len(distinct):,} different values in {len(rows):,} rows, too "
            f"many for classes (the limit is {min(most, len(rows) - 1)}). Choose {remedy}."
        )
    if column.kind != "number":
        return Classification(column.name, tuple(column.levels[at] for at in distinct)), numbers
    spelled = table.spell(rows[first])[table.names.index(column.name)]
    classes = tuple(map(str.strip, spelled))
    return Classification(column.name, classes, tuple(distinct.tolist())), numbers
