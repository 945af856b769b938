"""What to tell the visitor when a line's run has ended."""

import math

from tabtrain.experiments.line.engine.charts import Path, equation
from tabtrain.experiments.line.engine.data import LineData
from tabtrain.experiments.line.messages import LineSetup

_USELESS_RATE = 0.001  # it would take longer to move the intercept than any run may last
_CLOSE = 0.01  # of the least loss
_TIMID = 1 / 20  # of the largest stable rate, below which a higher one is safe to advise


def _scaling_advice(setup: LineSetup) -> str:
    """The switch that rescales x, if the lesson has one and it is off."""
    if setup.scaling_switch and setup.scaling == "none":
        return f"tick “{setup.scaling_switch}” under More settings"
    return ""


def _either(*remedies: str) -> str:
    text = ", or ".join(filter(None, remedies))
    return f"{text[0].upper()}{text[1:]}."


def after_divergence(setup: LineSetup, data: LineData) -> str:
    opening = "The run diverged: each step overshot the valley and landed higher up its other side."
    limit, rescale = data.largest_stable_rate(), _scaling_advice(setup)
    if rescale and limit < _USELESS_RATE:
        return f"{opening} These x values are too large to train on as they are. {_either(rescale)}"
    unit = 10.0 ** (math.floor(math.log10(limit)) - 2)  # rounded up, it would diverge again
    return (
        f"{opening} {_either('lower the learning rate', rescale)} "
        f"On this data, plain SGD needs a rate below {limit // unit * unit:.3g}."
    )


def after_finishing(setup: LineSetup, data: LineData, path: Path) -> str:
    assert data.exact
    if data.is_least_squares(*path[-1]):
        return "Settled on the least-squares line: no line has a lower loss."
    loss, least = data.loss(*path[-1]), data.loss(*data.exact)
    exact = equation(*data.shown_line(*data.exact)).replace(" ", "\N{NO-BREAK SPACE}")
    best = f"the least-squares line, {exact}"
    if loss <= (1 + _CLOSE) * least:
        return f"Finished close to {best}, whose loss is less than {_CLOSE:.0%} lower."
    latest = [data.loss(*line) for line in path[-10:]]
    has_stalled = loss > data.loss(*path[len(path) * 3 // 4]) / 2  # over the last quarter
    if has_stalled and latest != sorted(latest, reverse=True):
        smaller = "use larger batches" if setup.batch < len(data.x) else ""
        advice = f"It is jumping about. {_either('lower the learning rate', smaller)}"
    else:
        timid = setup.rate < data.largest_stable_rate() * _TIMID
        remedies = "train for longer", "raise the learning rate" if timid else ""
        advice = f"It was still improving. {_either(*remedies, _scaling_advice(setup))}"
    return f"Finished short of {best}. {advice}"
