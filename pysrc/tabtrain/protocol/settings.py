"""Settings. Each knows its range, its default, its control and its spelling in an address."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.numbers import parse_number, spell_number
from tabtrain.words import clipped

Values = dict[str, Any]


class Setting:
    control = "text"  # the macro in site/controls.html that draws it
    expects = ""  # the range, in words

    def __init__(self, name: str, label: str, default: Any) -> None:
        self.name, self.label, self.default = name, label, default

    def parse(self, text: str) -> Any:
        """The value that a field or an address spells. Anything else is a TabtrainError."""
        raise NotImplementedError

    def spell(self, value: Any) -> str:
        return str(value)

    def refuse(self, text: str) -> TabtrainError:
        shown = f"“{clipped(text, 31)}”" if text.strip() else "empty"
        return TabtrainError(f"{self.label} must be {self.expects}, not {shown}.")


class Number(Setting):
    """Whole if its bounds are ints. It may be left empty if its default is None."""

    def __init__(
        self, name: str, label: str, default: float | None, low: float, high: float
    ) -> None:
        super().__init__(name, label, default)
        self.low, self.high = low, high
        self.whole = isinstance(low, int)
        kind = "a whole number" if self.whole else "a number"
        self.expects = f"{kind} from {spell_number(low)} to {spell_number(high)}"

    def parse(self, text: str) -> float | None:
        if self.default is None and not text.strip():
            return None
        value = parse_number(text, self.whole)
        if value is None or not self.low <= value <= self.high:
            raise self.refuse(text)
        return int(value) if self.whole else value

    def spell(self, value: float | None) -> str:
        return "" if value is None else spell_number(value)


class LogNumber(Number):
    """A number with a slider on a logarithmic scale."""

    control = "slider"
    STOPS = 100

    def position(self, value: float) -> int:
        return round(self.STOPS * math.log(value / self.low) / math.log(self.high / self.low))

    def at(self, position: float) -> float:
        return float(f"{self.low * (self.high / self.low) ** (position / self.STOPS):.2g}")


class Choice(Setting):
    """One of some options, given as {value: label}. The first is the default, unless told."""

    control = "select"

    def __init__(
        self, name: str, label: str, options: Mapping[str, str], default: str | None = None
    ) -> None:
        super().__init__(name, label, next(iter(options)) if default is None else default)
        self.options = options
        self.expects = f"one of {', '.join(options)}"

    def parse(self, text: str) -> str:
        if text not in self.options:
            raise self.refuse(text)
        return text


class Switch(Choice):
    """A choice whose options are all in view."""

    control = "radios"


class Text(Setting):
    def __init__(
        self, name: str, label: str, default: str, most: int, control: str = "text"
    ) -> None:
        super().__init__(name, label, default)
        self.most, self.control = most, control
        self.expects = f"at most {most:,} characters"

    def parse(self, text: str) -> str:
        if len(text) > self.most:
            raise TabtrainError(f"{self.label} must be {self.expects}, not {len(text):,}.")
        return text


class Flag(Setting):
    control = "checkbox"
    expects = "1 or 0"

    def parse(self, text: str) -> bool:
        if text not in ("1", "0", "true", "false"):
            raise self.refuse(text)
        return text in ("1", "true")

    def spell(self, value: bool) -> str:
        return str(int(value))


class Subset(Setting):
    """At least one of some options, given as {value: label}."""

    control = "checkboxes"

    def __init__(
        self, name: str, label: str, options: Mapping[str, str], default: Sequence[str] = ()
    ) -> None:
        super().__init__(name, label, tuple(default or options))
        self.options = options
        self.expects = f"one or more of {', '.join(options)}"

    def parse(self, text: str) -> tuple[str, ...]:
        chosen = set(text.split(","))
        if not text:
            raise TabtrainError(f"Tick at least one of the {self.label.lower()}.")
        if not chosen <= self.options.keys():
            raise self.refuse(text)
        return tuple(option for option in self.options if option in chosen)

    def spell(self, value: Sequence[str]) -> str:
        return ",".join(value)


class Widths(Setting):
    """The units of each hidden layer, such as 20,10. Empty means no hidden layer."""

    def __init__(
        self, name: str, label: str, default: tuple[int, ...], layers: int, units: int
    ) -> None:
        super().__init__(name, label, default)
        self.layers, self.units = layers, units
        self.expects = f"up to {layers} whole numbers from 1 to {units}, such as 20,10"

    def parse(self, text: str) -> tuple[int, ...]:
        words = text.replace(",", " ").replace(";", " ").split()
        if len(words) > self.layers or not all(
            re.fullmatch("[0-9]{1,6}", word) and 1 <= int(word) <= self.units for word in words
        ):
            raise self.refuse(text)
        return tuple(map(int, words))

    def spell(self, value: Sequence[int]) -> str:
        return ",".join(map(str, value))


class Points(Setting):
    """Points that a widget edits, spelled x,y;x,y. Each coordinate has a (low, high) range."""

    def __init__(
        self, name: str, label: str, ranges: Sequence[tuple[float, float]], most: int
    ) -> None:
        super().__init__(name, label, ())
        self.ranges, self.most = ranges, most
        limits = " and ".join(f"{low:g} to {high:g}" for low, high in ranges)
        self.expects = f"at most {most} points, with coordinates from {limits}"

    def parse(self, text: str) -> tuple[tuple[float, ...], ...]:
        rows = [point.split(",") for point in text.split(";", self.most) if point]
        if len(rows) > self.most:
            raise self.refuse(text)
        return tuple(self._point(row) for row in rows)

    def _point(self, cells: list[str]) -> tuple[float, ...]:
        point = tuple(
            value
            for cell, (low, high) in zip(cells, self.ranges, strict=False)
            if (value := parse_number(cell)) is not None and low <= value <= high
        )
        if not len(point) == len(cells) == len(self.ranges):
            raise self.refuse(" ".join(cells))
        return point

    def spell(self, value: Sequence[Sequence[float]]) -> str:
        return ";".join(",".join(map(spell_number, point)) for point in value)


class TypedPoints(Points):
    """Pairs typed or pasted one to a line, under a heading or not."""

    control = "textarea"
    _PAIR = "an x and a y between −1,000,000 and 1,000,000"

    def __init__(self, name: str, label: str, default: Sequence[tuple[float, float]]) -> None:
        super().__init__(name, label, [(-1e6, 1e6)] * 2, most=200)
        self.default = tuple(default)
        self.expects = f"1 to 200 lines that each hold {self._PAIR}"

    def parse(self, text: str) -> tuple[tuple[float, ...], ...]:
        unquoted = text.replace('","', ";").replace('"', "")
        stripped = (line.strip("\ufeff \t,;") for line in unquoted.splitlines())
        lines = [(number, line) for number, line in enumerate(stripped, 1) if line]
        if lines and not re.search(r"\b[0-9]", lines[0][1]):  # a heading, which holds no number
            del lines[0]
        if not 0 < len(lines) <= self.most:
            raise self.refuse(text)
        return tuple(self._pair(number, line) for number, line in lines)

    def _pair(self, number: int, line: str) -> tuple[float, ...]:
        # A bare comma separates only where nothing else does. Elsewhere it is a decimal comma.
        separator = r"\s*[;\t]\s*|\s*,\s+|\s+,?" if re.search(r"[;\s]", line) else ","
        try:
            return self._point(re.split(separator, line))
        except TabtrainError:
            problem = f"Line {number} must hold {self._PAIR}, not “{clipped(line, 31)}”."
            raise TabtrainError(problem) from None

    def spell(self, value: Sequence[Sequence[float]]) -> str:
        return "\n".join(" ".join(map(spell_number, point)) for point in value)


OPTIMIZERS = {"sgd": "SGD", "momentum": "Momentum", "rmsprop": "RMSprop", "adam": "Adam"}
PACE = Choice("pace", "Pace", {"watch": "Watchable", "max": "Full speed"})
SEED = Number("seed", "Seed", 0, 0, 999_999_999)


def learning_rate(default: float, low: float = 0.0001, high: float = 10.0) -> LogNumber:
    return LogNumber("rate", "Learning rate", default, low, high)


def optimizer(default: str) -> Choice:
    return Choice("optimizer", "Optimizer", OPTIMIZERS, default)


def epochs(default: int, most: int = 20_000) -> Number:
    return Number("epochs", "Epochs", default, 1, most)


def batch_size(default: int) -> Number:
    return Number("batch", "Batch size", default, 1, 1000)
