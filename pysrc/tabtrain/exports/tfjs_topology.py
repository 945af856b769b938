"""Builds a TensorFlow.js layers model: its layers, how they connect, and its weights."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tabtrain.core.arrays import Array
from tabtrain.core.symbolic import unique_name

_LARGEST = 3e38  # that a float32 holds


class Source(NamedTuple):
    """One output of one call of a layer."""

    entry: _Entry
    index: int = 0  # type: ignore[assignment]
    call: int = 0

    def reference(self) -> list[Any]:
        call = self.entry.order().index(self.call) if self.entry.calls else 0
        return [self.entry.name, call, self.index]


@dataclass(eq=False)
class _Entry:
    kind: str
    config: dict[str, Any]
    place: int = -1  # in the list of layers, where the inputs come first
    calls: list[tuple[Source, ...]] = field(default_factory=list)
    sweeps: list[int] = field(default_factory=list)  # for each call
    name: str = ""

    def add_call(self, sources: tuple[Source, ...]) -> None:
        waits = (
            each.entry.sweeps[each.call] + (each.entry.place > self.place)
            for each in sources
            if each.entry.calls
        )
        self.sweeps.append(max(waits, default=0))
        self.calls.append(sources)

    def order(self) -> list[int]:
        """Its calls as TensorFlow.js numbers them, whatever a file says.

        That sweeps through the layers again and again, and makes each call whose inputs are ready.
        """
        return sorted(range(len(self.sweeps)), key=self.sweeps.__getitem__)

    def inbound_nodes(self) -> list[Any]:
        return [[[*each.reference(), {}] for each in self.calls[at]] for at in self.order()]

    def described(self) -> dict[str, Any]:
        return {"class_name": self.kind, "config": {"name": self.name} | self.config}


class Writer:
    def __init__(self) -> None:
        self._weights: list[tuple[_Entry, str, Array]] = []
        self._names: set[str] = set()
        self._entries: dict[object, _Entry] = {}
        self._inputs: list[_Entry] = []
        self.begin(object())

    def begin(self, owner: object) -> None:
        """The entries that follow stand for this layer, and a later call of it shares them."""
        self._owner, self._written = owner, 0

    def _name(self, entry: _Entry, wanted: str) -> None:
        """TensorFlow.js refuses a name with other characters."""
        allowed = re.sub(r"[^\w.-]", "_", wanted, flags=re.ASCII).lstrip("_.-")
        entry.name = unique_name(allowed or "unnamed", self._names)

    def input(self, name: str, shape: tuple[int | None, ...]) -> Source:
        is_scalar = len(shape) == 1  # predict and fit give such inputs a second axis
        config = {"batch_input_shape": (None, 1) if is_scalar else shape, "dtype": "float32"}
        self._inputs.append(entry := _Entry("InputLayer", config))
        self._name(entry, name)
        return self.entry("Reshape", Source(entry), target_shape=[]) if is_scalar else Source(entry)

    def entry(self, kind: str, /, *sources: Source, **config: Any) -> Source:
        # TensorFlow.js frees a tensor too soon if one layer reads it twice.
        sources = tuple(
            self._copy(each) if each in sources[:at] else each for at, each in enumerate(sources)
        )
        self._written += 1
        key = self._owner, self._written, kind, repr(config)
        entry = self._entries.setdefault(key, _Entry(kind, config, len(self._entries)))
        entry.add_call(sources)
        return Source(entry, call=len(entry.calls) - 1)

    def _copy(self, source: Source) -> Source:
        return self.entry("Activation", source, activation="linear")

    def weight(self, source: Source, name: str, values: Array) -> None:
        if not source.call:
            self._weights.append((source.entry, name, values))

    def output(self, name: str, source: Source) -> Source:
        """An output goes by the name of its layer, so each needs a layer to itself."""
        if source.entry.name:
            self.begin(object())
            source = self._copy(source)
        self._name(source.entry, name)
        return source

    def manifest(self) -> list[dict[str, Any]]:
        """After `topology`, which names the layers."""
        return [
            {"name": f"{entry.name}/{name}", "shape": values.shape, "dtype": "float32"}
            for entry, name, values in self._weights
        ]

    def weights(self) -> bytes:
        arrays = (values.clip(-_LARGEST, _LARGEST) for _, _, values in self._weights)
        return b"".join(each.astype("<f4").tobytes() for each in arrays)

    def topology(self, outputs: list[Source]) -> dict[str, Any]:
        entries, counts = list(self._entries.values()), Counter[str]()
        for each in entries:
            counts[each.kind] += 1
            if not each.name:
                self._name(each, f"{each.kind.lower()}_{counts[each.kind]}")
        in_a_row = [Source(each) for each in (*self._inputs, *entries)]
        calls = [each.calls for each in entries]
        if entries and calls == [[(each,)] for each in in_a_row[:-1]] and outputs == in_a_row[-1:]:
            entries[0].config = self._inputs[0].config | entries[0].config
            listed = [each.described() for each in entries]
            return {"class_name": "Sequential", "config": {"name": "model", "layers": listed}}
        listed = [
            each.described() | {"name": each.name, "inbound_nodes": each.inbound_nodes()}
            for each in (*self._inputs, *entries)
        ]
        ends = {
            "input_layers": [each.reference() for each in in_a_row[: len(self._inputs)]],
            "output_layers": [each.reference() for each in outputs],
        }
        return {"class_name": "Model", "config": {"name": "model", "layers": listed} | ends}
