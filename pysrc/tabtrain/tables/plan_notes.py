"""What a plan assumed. A model file keeps these notes, so they quote no cell."""

from collections.abc import Iterable, Iterator

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.stats.targets import Target
from tabtrain.tables.preview import MOST_CODES, Reason, Role
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.sampling import is_code
from tabtrain.tables.splitting.choosing import Choice
from tabtrain.tables.table import Column
from tabtrain.words import listed, quoted

_WHY: dict[Reason | None, str] = {
    "identifier": "it is an identifier, whose values hardly repeat",
    "free text": "its words add nothing to the other columns",
    "constant": "it is constant",
    "empty": "it is empty",
    "groups the split": "it names the groups, and new rows will be of other groups",
    "computed from the target": "its formula uses the target, which a new row will not have",
}


def left_out_notes(roles: Iterable[Role]) -> list[Assumption]:
    notes = []
    for each in roles:
        if why := _WHY.get(each.reason):
            keep = Alternative("use it", {"keep": each.name})
            notes.append(Assumption("left out", f"{quoted(each.name)} is left out", why, keep))
    return notes


def split_notes(choice: Choice, recipe: Recipe) -> Iterator[str]:
    label = "split at random" + (", as for known groups" if choice.group else "")
    held, reasons, changes = [], [], [Alternative(label, {"split_as": "random"})]
    for columns, factor, kind, how, where in (
        (choice.time, choice.drift, "time", "the latest rows", "at later times"),
        (choice.group, choice.group_gain, "group", "whole groups", "on new groups"),
    ):
        if columns:
            held.append(f"{how} by {listed([quoted(each.name) for each in columns])}")
            reasons.append(f"{min(factor, 99):.1f} times as large {where}")
        if choice.time and choice.group and len(columns) == 1:
            options = {"split_by": columns[0].name, "split_as": kind}
            changes.append(Alternative(f"split by {kind} alone", options))
    decision = f"The test holds out {', in '.join(held)}"
    if choice.split.found:
        evidence = f"a quick model's error was {listed(reasons)}"
        yield Assumption("split", decision, evidence, *changes)
    elif held and not recipe.split_as and (choice.time or choice.group)[0].kind == "number":
        own, other = ("times", "group") if choice.time else ("labels", "time")
        change = Alternative(f"split by {other}", {"split_as": other})
        yield Assumption("split", decision, f"its numbers behave like {own}", change)
    elif held:
        yield f"{decision}."


def task_notes(column: Column, recipe: Recipe, target: Target) -> Iterator[Assumption]:
    """Only a few whole numbers could be either amounts or classes."""
    if recipe.task or column.kind != "number" or not is_code(column):
        return
    count = len(np.unique(column.values[~column.is_missing]))
    opening = f"{quoted(column.name)} is taken as"
    values = f"its {count} whole numbers behave like"
    if target.classes:
        change = Alternative("predict a number", {"task": "regression"})
        yield Assumption("task", f"{opening} classes", f"{values} labels", change)
    elif count <= min(MOST_CODES, len(column.values) / 4):
        change = Alternative("predict classes", {"task": "classification"})
        yield Assumption("task", f"{opening} a number", f"{values} amounts", change)
