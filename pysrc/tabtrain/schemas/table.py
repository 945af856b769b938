"""A table's model in the file."""

from dataclasses import replace
from typing import Any

import numpy as np

from tabtrain.modelfile.records import Tags
from tabtrain.schemas.table_checks import check_model
from tabtrain.stats.intervals import Z_90
from tabtrain.stats.targets import Classification, Regression
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.learners import DenseStack, ObliviousTrees
from tabtrain.tables.predicting.prior import Prior, best_guess
from tabtrain.tables.recipe import Network

_MUCH_EMPTY = 0.25  # of each category's cells: then empty is an answer, like an unticked box

ROOT = Model
TAGS: Tags = {
    Classification: "classification",
    Network: "network",
    Regression: "regression",
    DenseStack: "stack",
    ObliviousTrees: "trees",
}


def store(model: Model) -> Model:
    return replace(model, notes=model.notes[len(model.reading) :])


def restore(model: Model) -> Model:
    check_model(model)
    # A model of the mean gives every row that answer as it is.
    if model.predictor.prior or not (model.guesses and model.profiles) or model.kind == "mean":
        return model
    return replace(model, predictor=replace(model.predictor, prior=_estimated_prior(model)))


def _estimated_prior(model: Model) -> Prior | None:
    """For a file from before there was one, out of what else it says of the training rows."""
    target, guess = model.predictor.target, best_guess(model.guesses).ravel().tolist()
    is_informative = all(
        each.empty in profile.edges
        and profile.counts[profile.edges.index(each.empty)] >= _MUCH_EMPTY * sum(profile.counts)
        for each, profile in zip(model.inputs, model.profiles, strict=True)
    )
    if isinstance(target, Classification):
        return Prior(tuple(guess), (), is_informative) if min(guess) > 0 else None
    low, high = target.unscaled(np.array([-Z_90, Z_90])).tolist()
    return Prior(tuple(guess), (min(low, *guess), max(high, *guess)), is_informative)


def _from_version_1(record: Any) -> None:
    """It had no tags, and one kind of target with the fields of both tasks."""
    target = record["predictor"]["target"]
    if target["classes"]:
        target["type"], unused = "classification", ["log", "center", "scale", "never_negative"]
    else:
        target["type"], unused = "regression", ["classes", "numbers"]
    for name in unused:
        del target[name]
    for part in record["predictor"]["parts"]:
        for learner in part["learners"]:
            learner["type"] = "stack" if "layers" in learner else "trees"
    if isinstance(record["recipe"]["model"], dict):
        record["recipe"]["model"]["type"] = "network"
    if record["scores"] and target["type"] == "classification":
        record["scores"]["judged_by"] = "accuracy"
    if (column := record["recipe"]["split_by"]) is not None:
        by_time = any(note.endswith(": the latest rows are held out.") for note in record["notes"])
        record["split"] = {"kind": "time" if by_time else "group", "columns": [column]}


UPGRADES = {1: _from_version_1}
