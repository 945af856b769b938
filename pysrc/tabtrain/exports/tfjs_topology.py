"""Builds a TensorFlow.js layers model: its layers, how they connect, and its weights."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tabtrain.core.arrays import Array

_LARGEST = 3e38  # that a float32 holds


class Source(NamedTuple):
    """One output of one call of a layer."""

    name: str
    index: int = 0  # type: ignore[assignment]
    call: int = 0

    def reference(self) -> list[Any]:
        return [self.name, self.call, self.index]


@dataclass
class _Entry:
    kind: str
    config: dict[str, Any]
    calls: list[tuple[Source, ...]] = field(default_factory=list)


class Writer:
    def __init__(self) -> None:
        self.manifest: list[dict[str, Any]] = []
        self.weights: list[bytes] = []
        self._entries: dict[object, _Entry] = {}
        self._inputs: list[_Entry] = []
        self.begin(object())

    def begin(self, owner: object) -> None:
        """The entries that follow stand for this layer, and a later call of it shares them."""
        self._owner, self._written = owner, 0

    def input(self, name: str, shape: tuple[int | None, ...]) -> Source:
        config = {"name": name, "batch_input_shape": shape, "dtype": "float32"}
        self._inputs.append(_Entry("InputLayer", config))
        return Source(name)

    def entry(self, kind: str, /, *sources: Source, **config: Any) -> Source:
        # TensorFlow.js frees a tensor too soon if one layer reads it twice.
        sources = tuple(
            self.entry("Activation", each, activation="linear") if each in sources[:at] else each
            for at, each in enumerate(sources)
        )
        self._written += 1
        key = self._owner, self._written, kind, repr(config)
        if key not in self._entries:
            name = f"{kind.lower()}_{sum(e.kind == kind for e in self._entries.values()) + 1}"
            while any(each.config["name"] == name for each in self._inputs):
                name += "_"
            self._entries[key] = _Entry(kind, {"name": name} | config)
        entry = self._entries[key]
        entry.calls.append(sources)
        return Source(entry.config["name"], call=len(entry.calls) - 1)

    def weight(self, source: Source, name: str, values: Array) -> None:
        if not source.call:
            entry = {"name": f"{source.name}/{name}", "shape": values.shape, "dtype": "float32"}
            self.manifest.append(entry)
            self.weights.append(values.clip(-_LARGEST, _LARGEST).astype("<f4").tobytes())

    def topology(self, outputs: list[Source]) -> dict[str, Any]:
        entries, first = list(self._entries.values()), self._inputs[0].config
        in_a_row = [Source(each.config["name"]) for each in (*self._inputs, *entries)]
        calls = [each.calls for each in entries]
        if entries and calls == [[(each,)] for each in in_a_row[:-1]] and outputs == in_a_row[-1:]:
            entries[0].config = first | entries[0].config
            listed: list[dict[str, Any]] = [
                {"class_name": each.kind, "config": each.config} for each in entries
            ]
            return {"class_name": "Sequential", "config": {"name": "model", "layers": listed}}
        listed = [
            {
                "class_name": each.kind,
                "name": each.config["name"],
                "config": each.config,
                "inbound_nodes": [[[*e.reference(), {}] for e in call] for call in each.calls],
            }
            for each in (*self._inputs, *entries)
        ]
        ends = {
            "input_layers": [each.reference() for each in in_a_row[: len(self._inputs)]],
            "output_layers": [each.reference() for each in outputs],
        }
        return {"class_name": "Model", "config": {"name": "model", "layers": listed} | ends}
