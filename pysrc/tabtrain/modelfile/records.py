"""Records to and from JSON values, with every type checked on the way in.

A record is a dataclass or a NamedTuple. Its fields may be str, int, float, bool, None, Literal,
Array, records, tuples, sequences and mappings of these, unions, and Any for plain JSON.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields, is_dataclass
from functools import cache
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from tabtrain.assumptions import Alternative, Assumption
from tabtrain.errors import Note, Option
from tabtrain.modelfile.arrays import DTYPES, Array, array_from, array_record
from tabtrain.modelfile.keys import StoredAs

Tags = Mapping[type, str]
"""The name in the file of each record that shares a union with another type."""
_SEQUENCES = (tuple, list, Sequence)
_MAPPINGS = (dict, Mapping)


def require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} is wrong")


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields"))


@cache
def field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    if not is_dataclass(kind):
        return hints
    return {
        e.name: hints[e.name] for e in fields(kind) if e.init and e.metadata.get("stored", True)
    }


@cache
def stored_keys(kind: Any) -> dict[str, str]:
    """By the name of each stored field."""
    hints, keys = get_type_hints(kind, include_extras=True), {}
    for name in field_types(kind):
        marks = getattr(hints[name], "__metadata__", ())
        keys[name] = next((each.key for each in marks if isinstance(each, StoredAs)), name)
    return keys


@cache
def required_fields(kind: Any) -> set[str]:
    parameters = signature(kind).parameters.values()
    return {each.name for each in parameters if each.default is Parameter.empty}


def to_record(value: Any, tags: Tags | None = None) -> Any:
    """With tags it is for a model file, and keeps what `from_record` needs to restore it."""
    if isinstance(value, np.ndarray):
        require(tags is None or np.isfinite(value).all(), "an array")
        return array_record(value)
    kind: Any = type(value)
    if is_record(kind):
        record = {
            key: to_record(getattr(value, name), tags) for name, key in stored_keys(kind).items()
        }
        return {"type": tags[kind], **record} if tags and kind in tags else record
    if isinstance(value, Mapping):
        return {key: to_record(each, tags) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [to_record(each, tags) for each in value]
    if isinstance(value, Assumption) and tags is not None:
        parts = value.topic, value.decision, value.evidence, value.alternatives
        return {"assumption": to_record(parts, tags)}
    if isinstance(value, Note) and tags is not None and Option in map(type, value.parts):
        return {"note": [e if isinstance(e, str) else list(astuple(e)) for e in value.parts]}
    return value.item() if isinstance(value, np.generic) else value


def from_record(kind: Any, record: Any, tags: Tags, where: str) -> Any:
    """Raises ValueError unless the record has the shape of the annotation `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == Array:
        return _read_array(record, where)
    if origin in (Union, UnionType):
        return from_record(_member(arguments, record, tags, where), record, tags, where)
    if origin is Literal:
        require(record in arguments, where)
        return record
    if origin in _SEQUENCES:
        require(isinstance(record, list), where)
        fixed = origin is tuple and ... not in arguments
        kinds = arguments if fixed else arguments[:1] * len(record)
        require(len(kinds) == len(record), where)
        items = [from_record(*pair, tags, where) for pair in zip(kinds, record, strict=True)]
        return items if origin is list else tuple(items)
    if origin in _MAPPINGS:
        require(isinstance(record, dict), where)
        return {
            _read_plain(str, key, where): from_record(arguments[1], each, tags, where)
            for key, each in record.items()
        }
    if is_record(kind):
        return _read_fields(kind, record, tags, where)
    if kind in (str, Note):
        if isinstance(record, dict):
            return _read_note(record, where)
        return kind(_read_plain(str, record, where))
    if kind is Any:
        containers: dict[type, Any] = {list: list[Any], dict: dict[str, Any]}
        return from_record(containers.get(type(record), type(record)), record, tags, where)
    return _read_plain(kind, record, where)


def _read_fields(kind: Any, record: Any, tags: Tags, where: str) -> Any:
    """An absent field takes its default. An unknown one might change the meaning, so is refused."""
    require(isinstance(record, dict), where)
    given, types = dict(record), field_types(kind)
    if kind in tags:
        require(given.pop("type", tags[kind]) == tags[kind], where)
    keys = {name: key for name, key in stored_keys(kind).items() if key in given}
    require(len(keys) == len(given) and required_fields(kind) <= keys.keys(), where)
    return kind(**{n: from_record(types[n], given[key], tags, key) for n, key in keys.items()})


def _member(members: tuple[Any, ...], record: Any, tags: Tags, where: str) -> Any:
    """Which of a union's types a value has: by its tag, or else by its type in JSON."""
    others = [each for each in members if each is not NoneType]
    if len(others) == 1 and record is not None:
        return others[0]
    tag = record.get("type") if isinstance(record, dict) else None
    if isinstance(tag, str):
        found = [each for each in members if tags.get(each) == tag]
    else:
        found = [each for each in members if type(record) in _json_types(each)]
    require(found, where)
    return type(record) if type(record) in found else found[0]


def _json_types(kind: Any) -> tuple[type, ...]:
    origin = get_origin(kind)
    if origin is Literal:
        return tuple(map(type, get_args(kind)))
    if origin in _SEQUENCES:
        return (list,)
    if origin in _MAPPINGS or kind == Array:
        return (dict,)
    return (float, int) if kind is float else (kind,)


def _read_plain(kind: Any, record: Any, where: str) -> Any:
    if kind is float:
        require(type(record) in (int, float) and math.isfinite(record), where)
        return float(record)
    require(type(record) is kind and (kind is not int or abs(record) < 2**64), where)
    if kind is str and not record.isascii():
        record.encode()  # refuses half a surrogate pair, which could never be printed
    return record


def _read_array(record: Any, where: str) -> Array:
    require(isinstance(record, dict) and record.keys() == {"dtype", "shape", "data"}, where)
    shape = from_record(tuple[int, ...], record["shape"], {}, where)
    require(record["dtype"] in DTYPES and min(shape, default=0) >= 0, where)
    array = array_from(record["dtype"], shape, _read_plain(str, record["data"], where))
    require(np.isfinite(array).all(), where)
    return array


def _read_note(record: dict[str, Any], where: str) -> Note:
    if record.keys() == {"assumption"}:
        kind = tuple[str, str, str, tuple[Alternative, ...]]
        topic, decision, evidence, alternatives = from_record(kind, record["assumption"], {}, where)
        require(alternatives, where)
        return Assumption(topic, decision, evidence, *alternatives)
    require(record.keys() == {"note"}, where)
    stored = tuple[str | tuple[str, str | int | float | bool | None], ...]
    parts = from_record(stored, record["note"], {}, where)
    return Note(*(each if isinstance(each, str) else Option(*each) for each in parts))
