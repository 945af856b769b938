"""The model file's format is written down, so that it changes only on purpose.

To accept a change: python tests/modelfile/test_schema.py
"""

import json
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import numpy as np
import pytest

from tabtrain.core.arrays import Array
from tabtrain.errors import Note, Option
from tabtrain.modelfile.envelope import KINDS, schema_of
from tabtrain.modelfile.keys import StoredAs
from tabtrain.modelfile.records import field_types, from_record, is_record, stored_keys, to_record

LISTINGS = Path(__file__).parents[2] / "docs" / "model-schema"


def spell_type(kind, tags, records):
    """Also gathers the records that it meets."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == Array:
        return "array"
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments))
    if is_record(kind):
        records += [] if kind in records else [kind]
        return kind.__name__
    inner = [spell_type(each, tags, records) for each in arguments if each is not ...]
    if origin in (Union, UnionType):
        others = [each for each in arguments if each is not NoneType]
        untagged = [each for each in others if is_record(each) and each not in tags]
        assert len(others) == 1 or not untagged, f"Name {untagged} in TAGS."
        return " | ".join(inner)
    if origin in (dict, Mapping):
        return f"{{{inner[0]}: {inner[1]}}}"
    if origin:
        return f"[{', '.join(inner)}{'' if len(inner) > 1 else ', ...'}]"
    return "null" if kind is NoneType else kind.__name__


def defaults_of(record):
    if not is_dataclass(record):
        return record._field_defaults
    given = {each.name: each.default for each in fields(record) if each.default is not MISSING}
    made = [each for each in fields(record) if each.default_factory is not MISSING]
    return given | {each.name: each.default_factory() for each in made}


def listing(kind):
    schema = schema_of(kind)
    records, blocks = [schema.ROOT], []
    for record in records:
        lines, defaults = [record.__name__], defaults_of(record)
        if record in schema.TAGS:
            assert "type" not in field_types(record)
            lines.append(f'  type: "{schema.TAGS[record]}"')
        for name, annotation in field_types(record).items():
            line = f"  {stored_keys(record)[name]}: {spell_type(annotation, schema.TAGS, records)}"
            if name in defaults:
                line += f" = {json.dumps(to_record(defaults[name], schema.TAGS))}"
            lines.append(line)
        blocks.append("\n".join(lines) + "\n")
    return "\n".join([blocks[0], *sorted(blocks[1:])])


@pytest.mark.parametrize("kind", KINDS)
def test_the_format_is_as_listed(kind):
    assert listing(kind) == (LISTINGS / f"{kind}.txt").read_text(encoding="utf-8"), __doc__


@dataclass
class Round:
    size: float = 1.0


class Square(NamedTuple):
    size: float = 1.0


@dataclass
class Drawing:
    shapes: tuple[Round | Square | Literal["none"] | None, ...]
    pixels: Array | None = None
    corner: tuple[int, str] = (0, "")
    caption: str = ""
    weight: Annotated[float, StoredAs("heft")] = 1.0
    extra: Any = None


TAGS = {Round: "round", Square: "square"}


def read(record):
    return from_record(Drawing, json.loads(json.dumps(record)), TAGS, "the drawing")


def test_a_tag_tells_records_of_one_shape_apart_and_defaults_fill_in():
    drawing = Drawing((Square(2), Round(2), "none", None), corner=(1, "a"), extra={"a": [1]})
    assert read(to_record(drawing, TAGS)) == drawing
    assert read({"shapes": [{"type": "round"}]}) == Drawing((Round(1.0),))


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 1, 3, 2, 2)])
def test_an_array_of_any_rank_reads_back(shape):
    pixels = np.arange(np.prod(shape), dtype=np.uint8).reshape(shape)
    np.testing.assert_array_equal(
        read(to_record(Drawing((), pixels), TAGS)).pixels, pixels, strict=True
    )


def test_a_renamed_field_keeps_its_key():
    record = to_record(Drawing((), weight=2.0), TAGS)
    assert (record["heft"], "weight" in record) == (2, False)
    assert read(record).weight == 2


def test_a_note_keeps_its_options():
    note = Note("Keep it", Option("keep", "id"), ".")
    assert read(to_record(Drawing((), caption=note), TAGS)).caption.parts == note.parts


@pytest.mark.parametrize(
    "record",
    [
        {},
        {"shapes": [], "colour": "red"},
        {"shapes": [], "weight": 2},
        {"shapes": [{"size": 1}]},
        {"shapes": [{"type": "oval"}]},
        {"shapes": ["some"]},
        {"shapes": [], "corner": [1]},
        {"shapes": [], "extra": {"sizes": [10**400]}},
        {"shapes": [], "pixels": {"dtype": "object", "shape": [0], "data": ""}},
    ],
)
def test_anything_else_is_refused(record):
    with pytest.raises(ValueError, match="is wrong"):
        read(record)


if __name__ == "__main__":
    for each in KINDS:
        (LISTINGS / f"{each}.txt").write_text(listing(each), encoding="utf-8")
