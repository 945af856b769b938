"""Training a hand-set network on a sample table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tabtrain.protocol.messages import Request, Setup


@dataclass
class SampleSetup(Setup):
    sample: str
    target: str
    network: dict[str, Any]  # the arguments of tabtrain.Network
    options: dict[str, Any] = field(default_factory=dict)  # more arguments of tabtrain.train
    unit: str = ""  # of the target
    limits: dict[str, Sequence[float]] = field(default_factory=dict)  # of what the form may hold
    names: dict[str, str] = field(default_factory=dict)  # of the columns, for sentences

    def assets(self) -> list[str]:
        return [f"data/{self.sample}.csv"]


@dataclass
class PredictRow(Request[None]):
    topic = "predict"
    cells: dict[str, str]  # by column, as typed
