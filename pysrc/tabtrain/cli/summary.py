"""A finished run as JSON, and as rows of text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tabtrain.cli.terminal import confusion_table, notes_as_json, print_report
from tabtrain.modelfile.records import to_record
from tabtrain.tables.evaluation.policies import Policies
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.tradeoff import Tradeoff
from tabtrain.tables.inspection.coefficients import is_linear, term_intervals
from tabtrain.tables.job import Job
from tabtrain.tables.model import Model
from tabtrain.tables.verdict import PlainVerdict
from tabtrain.words import printable

_MOST_LINES = 30
_MOST_CLASSES = 12
_TOP_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)
Rows = list[list[str]]


def verdict_summary(verdict: PlainVerdict, policies: Policies | None) -> dict[str, Any]:
    return {"verdict": vars(verdict), "policies": to_record(policies)}


def print_verdict(
    verdict: PlainVerdict, policies: Policies | None, headline: str, tables: Iterable[Rows]
) -> None:
    """The plain words first, and the statistics below them."""
    print(*map(printable, filter(None, (verdict.opening, verdict.drivers, verdict.leak))), sep="\n")
    if policies:
        print()
        print_report(verdict.advice, [policies.table()])
    if verdict.method:
        print(f"\n{verdict.method}")
    print("\nThe statistics\n--------------")
    print_report(headline, tables)


def summarise(job: Job) -> dict[str, Any]:
    model = job.model
    assert model is not None
    summary: dict[str, Any] = {
        **verdict_summary(model.verdict, model.policies),
        "headline": model.headline,
        "target": model.target,
        "task": model.task,
        "model": model.kind,
        "classes": list(model.classes),
        "inputs": [each.name for each in model.inputs],
        "left_out": {each.name: each.reason for each in job.plan.roles if each.reason},
        "split": model.split.kind,
        "split_columns": list(model.split.columns),
        "split_groups": list(model.split.groups),
        "training_rows": model.training_rows,
        "test_rows": len(job.held_out.rows),
        "skipped_rows": job.table.rows - len(job.plan.rows),
        "scores": to_record(model.scores),
        "importance": model.importance,
        "importance_intervals": {each.name: [each.low, each.high] for each in model.importances},
        "words": model.words,
        "leak": to_record(model.leak),
        **notes_as_json([*job.table.notes, *model.notes]),
    }
    if len(model.classes) == 2:
        summary |= tradeoff_summary(model)
    if is_linear(model.predictor):
        summary["intercept"], summary["coefficients"] = model.intercept, model.coefficients
        summary["coefficient_intervals"] = model.coefficient_intervals
    return summary


def _gains(tradeoff: Tradeoff) -> list[dict[str, float]]:
    """For a few shares of the rows, the threshold that flags them and what it finds."""
    found = {}
    for share in _TOP_SHARES:
        threshold = tradeoff.for_budget(share)
        flagged, hits = tradeoff.at(threshold)
        if flagged:
            found[flagged] = {
                "threshold": threshold,
                "rows": flagged,
                "cases": hits,
                "precision": hits / flagged,
                "recall": hits / max(tradeoff.cases, 1),
            }
    return list(found.values())


def tradeoff_summary(model: Model) -> dict[str, Any]:
    summary = {"positive": model.classes[model.positive], "threshold": model.threshold}
    if model.tradeoff is None:
        return summary
    bins = zip(*(each.tolist() for each in model.tradeoff.calibration()), strict=True)
    calibration = [{"said": said, "seen": seen, "rows": rows} for said, seen, rows in bins]
    return {**summary, "gains": _gains(model.tradeoff), "calibration": calibration}


def gains_table(model: Model) -> Rows:
    assert model.tradeoff is not None
    rows = [
        [
            f"{each['rows']:,} ({each['rows'] / model.tradeoff.rows:.0%})",
            f"{each['cases']:,} of {model.tradeoff.cases:,}",
            f"{each['precision']:.1%}",
            f"{each['recall']:.1%}",
            f"{each['threshold']:.3g}",
        ]
        for each in _gains(model.tradeoff)
    ]
    held = f"hold {model.classes[model.positive]}"
    return [["the top rows", held, "precision", "recall", "threshold"], *rows]


def calibration_table(model: Model) -> Rows:
    assert model.tradeoff is not None
    bins = zip(*model.tradeoff.calibration(), strict=True)
    rows = [[f"{count:,}", f"{said:.1%}", f"{seen:.1%}"] for said, seen, count in bins]
    return [["rows", "the model said", f"were {model.classes[model.positive]}"], *rows]


def _figures(values: Sequence[float | None], digits: int = 4) -> list[str]:
    return ["" if each is None else f"{each:.{digits}g}" for each in values]


def score_tables(scores: Scores, classes: Sequence[str]) -> Iterator[Rows]:
    names = [name for name, value in vars(scores.model).items() if value is not None]
    compared = {"this model": scores.model, **scores.comparable_baselines}
    rows = [[key, *_figures([getattr(each, n) for n in names])] for key, each in compared.items()]
    yield [["on the test rows", *names], *rows]
    if 0 < len(classes) <= _MOST_CLASSES:
        yield confusion_table(classes, scores.confusion)


def _importance_table(model: Model) -> Rows:
    heading = f"rise in {'log_loss' if model.classes else 'rmse'} when shuffled"
    rows = [
        [each.name, *_figures([each.increase]), " to ".join(_figures([each.low, each.high], 3))]
        for each in model.importances[:10]
    ]
    return [["column", heading, "95% interval"], *rows]


def _coefficient_table(model: Model) -> Rows:
    first, others = term_intervals(model.predictor, model.term_margins)
    names = ["(intercept)", *model.coefficients]
    values = [model.intercept, *model.coefficients.values()]
    intervals = [first, *map(others.get, model.coefficients)]
    several = len(model.classes) > 2
    rows = [["term", *(["class"] if several else []), "coefficient", "95% interval"]]
    for name, value, interval in zip(names, values, intervals, strict=True):
        for label in model.classes if several else [""]:
            ends = interval[label] if several and interval else interval
            number = _figures([value[label] if several else value], 10)
            labels = [label] if several else []
            rows.append([name, *labels, *number, " to ".join(_figures(ends or ()))])
    return rows


def summary_tables(model: Model) -> Iterator[Rows]:
    if model.scores:
        yield from score_tables(model.scores, model.classes)
    if model.tradeoff:
        yield gains_table(model)
    if model.importances:
        yield _importance_table(model)
    for column, by_label in model.words.items():
        rows = [[label, " ".join(words)] for label, words in by_label.items()]
        yield [["towards", f"words in {column}"], *rows[:_MOST_LINES]]
    if is_linear(model.predictor):
        lines = len(model.coefficients) * model.predictor.target.width
        if 0 < lines <= _MOST_LINES:
            yield _coefficient_table(model)
