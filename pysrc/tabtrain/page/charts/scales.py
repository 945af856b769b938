"""From data units to pixels and back, and where the ticks go."""

import math
from collections.abc import Iterable

from tabtrain.protocol.panels import Axis

_FAR = 1e6  # pixels; painters misdraw beyond some such distance


class Scale:
    def __init__(self, axis: Axis, start: float, end: float) -> None:
        self.axis, self.start, self.end = axis, start, end
        self._low, high = (self._transform(edge) for edge in (axis.low, axis.high))
        self._per_unit = (end - start) / ((high - self._low) or 1)
        self._mapping = start, self._low, self._per_unit, axis.log

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scale) and self._mapping == other._mapping

    def __hash__(self) -> int:
        return hash(self._mapping)

    def _transform(self, value: float) -> float:
        return math.log10(max(value, 1e-300)) if self.axis.log else value

    def pixels(self, values: Iterable[float]) -> list[float]:
        per_unit, start, low = self._per_unit, self.start, self._low
        transformed = map(self._transform, values) if self.axis.log else values
        return [
            pixel
            if -_FAR < (pixel := start + (value - low) * per_unit) < _FAR
            else math.copysign(_FAR, pixel)
            for value in transformed
        ]

    def pixel(self, value: float) -> float:
        return self.pixels([value])[0]

    def value(self, pixel: float) -> float:
        transformed = self._low + (pixel - self.start) / self._per_unit
        return 10**transformed if self.axis.log else transformed


def _tick_text(value: float, step: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if 5 * size <= step < 1e12 and value:
            return f"{value / size:.10g}{suffix}".replace("-", "−")
    if value and not 1e-4 <= step < 1e12:
        text = f"{value:.10g}" if abs(value) > 1e3 * step else f"{value:.2e}".replace(".00e", "e")
        return text.replace("e+", "e").replace("e-0", "e-").replace("-", "−")
    decimals = max(-math.floor(math.log10(step)), 0) if value else 0
    return f"{value + 0.0:.{decimals}f}".replace("-", "−")


def ticks(axis: Axis, most: int) -> list[tuple[float, str]]:
    """Round values inside the axis, with their labels: multiples of 1, 2 or 5 times a power of ten.

    After Heckbert (1990), "Nice Numbers for Graph Labels".
    """
    if axis.names:
        return list(enumerate(axis.names))
    span = axis.high - axis.low
    if not 0 < span < math.inf:
        return []
    if axis.dates:
        from tabtrain.page.charts.dates import date_ticks  # few charts need the calendar

        return date_ticks(axis.low, axis.high, max(most, 2))
    if axis.log:
        first, last = math.ceil(math.log10(axis.low)), math.floor(math.log10(axis.high))
        powers = range(first, last + 1, (last - first) // max(most, 1) + 1 or 1)
        if len(powers) > 2 or last - first > 1:
            return [(10.0**power, _tick_text(10.0**power, 10.0**power)) for power in powers]
        units = [10.0**power for power in range(first - 1, last + 1)]
        found = [(factor * unit, unit) for unit in units for factor in (1, 3)]
        return [(at, _tick_text(at, unit)) for at, unit in found if axis.low <= at <= axis.high]
    least = max(span / max(most, 2), 1 if axis.whole else 0)
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least * 0.999)
    multiples = range(math.ceil(axis.low / step), math.floor(axis.high / step + 1e-9) + 1)
    return [(index * step, _tick_text(index * step, step)) for index in multiples]
