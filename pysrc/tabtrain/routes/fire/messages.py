"""Cortez and Morais's evaluation on the forest fires, and facts about that table."""

from dataclasses import dataclass
from typing import Any

from tabtrain.protocol.messages import Setup

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEATHER = ("temp", "RH", "wind", "rain")


@dataclass
class PaperSetup(Setup):
    network: dict[str, Any]  # the arguments of tabtrain.Network
    runs: int = 30
    folds: int = 10

    def assets(self) -> list[str]:
        return ["data/fires.csv"]
