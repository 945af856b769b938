"""What repeats in one series: its seasons as charts, and its effects as grids."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.plots import axis_around, dots, floats, line
from tabtrain.forecasting.explanations import effects_of, is_borne_out, show_change, show_interval
from tabtrain.forecasting.findings import Curve, Findings, Kind
from tabtrain.forecasting.frequency import FIRST_MONDAY, Frequency, first_days, months_of
from tabtrain.protocol.panels import Axis, Band, Chart, Grid, Mark, Panel, Segments
from tabtrain.words import clipped

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# A name stands in the middle of its day or month.
_AXES = {
    "day": Axis("hour", 0, 24, whole=True),
    "week": Axis("", -0.5, 6.5, names=_WEEKDAYS),
    "month": Axis("day of the month, where 31 is any month's last", 0.5, 31.5, whole=True),
    "year": Axis("", -0.5, 11.5, names=_MONTHS),
}
_MOST_DOTS = 31


def _phases(season: str, curve: Curve, freq: Frequency) -> Array:
    """Where each of its periods lies on the season's axis."""
    positions = curve.start + np.arange(len(curve.values))
    if season == "month":
        return positions
    if season == "day":
        return np.asarray(np.round(freq.times(positions) * 24, 4) % 24)
    middles = (freq.beginnings(positions) + freq.endings(positions)) / 2
    if season == "week":
        return np.asarray((middles - FIRST_MONDAY) % 7 - 0.5)
    months = months_of(middles)
    first, following = first_days(months), first_days(months + 1)
    return np.asarray(months % 12 + (middles - first) / (following - first) - 0.5)


def _when(season: str, phase: float) -> str:
    if names := _AXES[season].names:
        return f"{'on' if season == 'week' else 'around'} {names[int(phase + 0.5)]}"
    return f"at {int(phase):02}:00" if season == "day" else f"on day {phase:.0f}"


def _season(season: str, curve: Curve, freq: Frequency, relative: bool, name: str) -> Chart:
    phases, axis = _phases(season, curve, freq), _AXES[season]
    order, scale = phases.argsort(), 100 if relative else 1
    x, (y, low, high) = phases[order], (each[order] * scale for each in curve[1:])
    marks: list[Mark] = [
        Segments([axis.low], [0], [axis.high], [0], "edge"),
        Band(floats(x), floats(low), floats(high)),
        line(x, y),
        *([dots(x, y, "accent", radius=3)] if len(x) <= _MOST_DOTS else []),
    ]
    top, bottom = (
        f"{_when(season, x[at])} ({show_change(y[at] / scale, relative)})"
        for at in (y.argmax(), y.argmin())
    )
    label = f"{name}, {'% ' * relative}above the trend"
    return Chart(axis, axis_around(label, low, high), marks, f"Highest {top}, lowest {bottom}.")


def _effects(findings: Findings, name: str, *kinds: Kind) -> Grid | None:
    effects, relative = effects_of(findings, *kinds), findings.relative
    if not effects:
        return None
    effects.sort(key=lambda each: not is_borne_out(each))
    rows = [
        (
            clipped(each.name),
            show_change(each.size, relative) if is_borne_out(each) else "none clear",
            show_interval(each.low, each.high, relative),
        )
        for each in effects
    ]
    sizes = np.array([abs(each.size) * is_borne_out(each) for each in effects])
    shades = (sizes[:, None] / (sizes.max() or 1)).tolist()
    return Grid((name, "Effect", "90% interval"), rows, shades=shades)


def pattern_panels(findings: Findings, freq: Frequency, name: str) -> dict[str, Panel | None]:
    curves = {**findings.seasons, "month": findings.month}
    return {
        **{
            season: _season(season, curve, freq, findings.relative, name)
            for season in _AXES
            if (curve := curves.get(season))
        },
        "holidays": _effects(findings, name, "holiday", "date"),
        "lifts": _effects(findings, name, "column"),
    }
