"""A table's model in the file."""

from typing import Any

from tabtrain.modelfile.consistency import check_model
from tabtrain.modelfile.records import Tags
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.learners import Stack, Trees
from tabtrain.tables.predicting.tasks import Classification, Regression
from tabtrain.tables.recipe import Network

ROOT = Model
TAGS: Tags = {
    Classification: "classification",
    Network: "network",
    Regression: "regression",
    Stack: "stack",
    Trees: "trees",
}


def restore(model: Model) -> Model:
    check_model(model)
    return model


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
