"""What there is to say about a column, before it is told the column's name."""

from typing import NamedTuple

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.tables.reading.formats import Kind, shorten


class Remark(NamedTuple):
    """With evidence it is a decision, which another kind reverses."""

    said: str
    evidence: str = ""
    topic: str = ""
    other_kind: Kind = "text"

    def note(self, name: str, remembered: bool) -> str:
        said = f"In {shorten(name)}, {self.said}"
        if remembered or not self.evidence:  # a model's column cannot be read in another way
            return f"{said}."
        label = "keep it as typed" if self.other_kind == "text" else f"read {self.other_kind}s"
        change = Alternative(label, {"kinds": f"{name}={self.other_kind}"})
        return Assumption(self.topic, said, self.evidence, change)
