"""A finished run as JSON, and as rows of text."""

from collections.abc import Iterator
from typing import Any

from tabtrain.modelfile.records import to_record
from tabtrain.tables.evaluation.coefficients import is_linear
from tabtrain.tables.explaining import Explanation
from tabtrain.tables.job import Job

_MOST_LINES = 30


def summarise(job: Job, explanation: Explanation) -> dict[str, Any]:
    model = job.model
    assert model is not None
    summary = {
        "headline": model.headline,
        "target": model.target,
        "task": model.task,
        "model": model.kind,
        "classes": list(model.classes),
        "inputs": [each.name for each in model.inputs],
        "left_out": {each.name: each.reason for each in job.plan.roles if each.reason},
        "training_rows": model.training_rows,
        "test_rows": len(job.held_out.rows),
        "skipped_rows": job.table.rows - len(job.plan.rows),
        "scores": to_record(model.scores),
        "importance": {each.name: each.increase for each in explanation.importance},
        "words": model.words,
        "leak": to_record(explanation.leak),
        "notes": [*job.table.notes, *model.notes],
    }
    if is_linear(model.predictor):
        summary |= {"intercept": model.intercept, "coefficients": model.coefficients}
    return summary


def _row(label: str, values: Any, digits: int = 4) -> list[str]:
    listed = values.values() if isinstance(values, dict) else [values]
    return [label, *("" if each is None else f"{each:.{digits}g}" for each in listed)]


def summary_tables(summary: dict[str, Any]) -> Iterator[list[list[str]]]:
    classes = summary["classes"]
    if scores := summary["scores"]:
        names = ["accuracy", "log_loss"] if classes else ["mae", "rmse", "r2"]
        compared = {"this model": scores["model"], **scores["baselines"]}
        rows = [_row(label, {n: each[n] for n in names}) for label, each in compared.items()]
        yield [["on the test rows", *names], *rows]
        if 0 < len(classes) <= 12:
            pairs = zip(classes, scores["confusion"], strict=True)
            counts = [[label, *map(str, row)] for label, row in pairs]
            yield [["actual \\ predicted", *classes], *counts]
    if importance := list(summary["importance"].items())[:10]:
        heading = f"rise in {'log_loss' if classes else 'rmse'} when shuffled"
        yield [["column", heading], *(_row(name, value) for name, value in importance)]
    for column, by_label in summary["words"].items():
        listed = ([label, " ".join(words)] for label, words in by_label.items())
        yield [["towards", f"words in {column}"], *list(listed)[:_MOST_LINES]]
    if 0 < len(summary.get("coefficients", ())) <= _MOST_LINES and len(classes) <= 12:
        terms = [("(intercept)", summary["intercept"]), *summary["coefficients"].items()]
        headings = classes if len(classes) > 2 else ["coefficient"]
        yield [["term", *headings], *(_row(name, value, 10) for name, value in terms)]
