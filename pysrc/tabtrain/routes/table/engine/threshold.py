"""For two classes: cumulative gains, the precision-recall curve and a reliability diagram."""

import numpy as np

from tabtrain.engine.plots import dots, line
from tabtrain.protocol.panels import Axis, Chart, Grid, Mark, Panel, Prose
from tabtrain.routes.table.messages import ThresholdPanel
from tabtrain.tables.evaluation.policies import Policies
from tabtrain.tables.evaluation.tradeoff import Tradeoff, threshold_sentence
from tabtrain.tables.model import Model
from tabtrain.words import clipped

THRESHOLD_PANELS = (
    *("threshold", "decided", "decision", "policies"),
    *("gains", "tradeoff", "calibration", "top"),
)
_TOP_SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)


def _percent(label: str, high: float = 100) -> Axis:
    return Axis(f"{label}, %", -0.03 * high, 1.03 * high)


def _gains_chart(tradeoff: Tradeoff, label: str, flagged: int, hits: int) -> Chart:
    rows, cases = tradeoff.rows, max(tradeoff.cases, 1)
    marks: list[Mark] = [
        line([0, 100], [0, 100], "muted", "", 1, True),
        line([0, *(100 * tradeoff.flagged / rows)], [0, *(100 * tradeoff.recall)], "test"),
        dots([100 * flagged / rows], [100 * hits / cases], "accent", "your setting", radius=6),
    ]
    tenth = tradeoff.cases_in_top(rows / 10) / cases
    summary = f"The likeliest tenth of the rows holds {tenth:.0%} of those that are {label}."
    return Chart(_percent("rows flagged, likeliest first"), _percent("cases found"), marks, summary)


def _precision_recall_chart(tradeoff: Tradeoff, flagged: int, hits: int) -> Chart:
    some, share = tradeoff.flagged > 0, 100 * tradeoff.cases / tradeoff.rows
    marks: list[Mark] = [
        line([0, 100], [share, share], "muted", "", 1, True),
        line(100 * tradeoff.recall[some], 100 * tradeoff.precision[some], "test"),
    ]
    summary = "No row is flagged at the threshold."
    if flagged:
        recall, precision = hits / max(tradeoff.cases, 1), hits / flagged
        marks.append(dots([100 * recall], [100 * precision], "accent", "your setting", radius=6))
        summary = f"At the threshold, precision is {precision:.0%} and recall is {recall:.0%}."
    return Chart(_percent("cases found"), _percent("flags that are right"), marks, summary)


def _calibration_chart(tradeoff: Tradeoff) -> Chart:
    predicted, observed = (100 * each for each in tradeoff.calibration()[:2])
    high = float(np.clip(1.1 * max(predicted.max(), observed.max()), 1, 100))
    marks: list[Mark] = [
        line([0, high], [0, high], "muted", "", 1, True),
        dots(predicted, observed, "test"),
    ]
    pairs = ", ".join(
        f"{a:.0f}% came true {b:.0f}%" for a, b in zip(predicted, observed, strict=True)
    )
    return Chart(
        _percent("chance that it gave", high),
        _percent("how often it came true", high),
        marks,
        f"{pairs}.",
    )


def _top_grid(tradeoff: Tradeoff, label: str) -> Grid:
    rows, base_rate = [], tradeoff.cases / tradeoff.rows
    for top in dict.fromkeys(max(round(share * tradeoff.rows), 1) for share in _TOP_SHARES):
        cases = tradeoff.cases_in_top(top)
        shares = cases / top, cases / max(tradeoff.cases, 1)
        rows.append([f"{top:,} rows", f"{cases:,.0f}", *(f"{share:.0%}" for share in shares)])
    rows.append([f"All {tradeoff.rows:,}", f"{tradeoff.cases:,}", f"{base_rate:.0%}", "100%"])
    return Grid(["The likeliest", f"Are {label}", "Of these rows", "Of all cases"], rows)


def policies_grid(policies: Policies | None) -> Grid | None:
    if policies is None:
        return None
    headings, *lines = policies.table()
    return Grid(headings, lines, marked=0)


def threshold_panels(model: Model, tried: float | None = None) -> dict[str, Panel | None]:
    """At the model's own threshold, or at one that is being tried."""
    if (tradeoff := model.tested_tradeoff) is None:
        return {}
    name, own = model.classes[tradeoff.positive], model.threshold or 0.5
    threshold = tried or own
    label, (flagged, hits) = clipped(name, 30), tradeoff.at(threshold)
    if model.scores and not tried:
        flagged, hits = model.scores.flagged_and_hits(model.positive)
    case, recipe, policies = f"{clipped(model.target, 30)} is {label}", model.recipe, model.policies
    return {
        "threshold": ThresholdPanel(own, case, recipe.budget, recipe.costs),
        "decided": Prose(model.verdict.opening) if policies else None,
        "policies": policies_grid(policies),
        "decision": Prose(threshold_sentence(threshold, name, tradeoff, (flagged, hits))),
        "gains": _gains_chart(tradeoff, label, flagged, hits),
        "tradeoff": _precision_recall_chart(tradeoff, flagged, hits),
        "calibration": _calibration_chart(tradeoff),
        "top": _top_grid(tradeoff, label),
    }
