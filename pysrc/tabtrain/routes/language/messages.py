"""Training a small transformer to tell the next character, and asking it to write."""

from dataclasses import dataclass

from tabtrain.protocol.messages import Request, Setup
from tabtrain.resources import STORY


@dataclass
class LanguageSetup(Setup):
    text: str | None  # None is the sample
    size: str
    epochs: int
    rate: float
    seed: int

    def assets(self) -> list[str]:
        return [STORY] if self.text is None else []


@dataclass
class Write(Request[None]):
    topic = "write"

    prompt: str
    temperature: float
