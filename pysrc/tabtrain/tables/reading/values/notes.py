"""Words for a decision about one column, which another kind reverses."""

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.tables.parsing.formats import Kind
from tabtrain.words import quoted


def column_note(name: str, said: str, why: str = "", topic: str = "", other: Kind = "text") -> str:
    """A decision that another kind reverses. Without evidence it is a plain fact."""
    said = f"In {quoted(name)}, {said}"
    label = "keep it as typed" if other == "text" else f"read {other}s"
    change = Alternative(label, {"kinds": f"{name}={other}"})
    return Assumption(topic, said, why, change) if why else f"{said}."
