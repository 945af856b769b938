"""Dataclasses to and from JSON values, with every type checked on the way in."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from tabtrain.core.arrays import Array

_ARRAY_TYPES = ("int32", "float32", "float64")


def to_record(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        little_endian = value.astype(value.dtype.newbyteorder("<")).tobytes()
        data = base64.b64encode(little_endian).decode()
        return {"dtype": value.dtype.name, "shape": list(value.shape), "data": data}
    if is_dataclass(value):
        return {each.name: to_record(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, Mapping):
        return {key: to_record(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [to_record(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def array_from(dtype: str, shape: Sequence[int], data: str) -> Array:
    raw = base64.b64decode(data, validate=True)
    return np.frombuffer(raw, np.dtype(dtype).newbyteorder("<")).astype(dtype).reshape(shape)


def require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} is wrong")


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind) if is_dataclass(kind) else {}


def _read_array(record: Any, where: str) -> Array:
    require(isinstance(record, dict) and record.keys() == {"dtype", "shape", "data"}, where)
    shape = from_record(tuple[int, ...], record["shape"], where)
    require(record["dtype"] in _ARRAY_TYPES and 1 <= len(shape) <= 3 and min(shape) >= 0, where)
    array = array_from(record["dtype"], shape, from_record(str, record["data"], where))
    require(np.isfinite(array).all(), where)
    return array


def from_record(kind: Any, record: Any, where: str) -> Any:
    """Raises ValueError unless the record has exactly the shape of the annotation `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == Array:
        return _read_array(record, where)
    if origin in (Union, UnionType):
        for option in arguments[:-1]:
            try:
                return from_record(option, record, where)
            except ValueError:
                if isinstance(record, dict) and record.keys() == _field_types(option).keys():
                    raise  # it is this kind of record, and the error says what is wrong with it
        return from_record(arguments[-1], record, where)
    if origin is Literal:
        require(record in arguments, where)
    elif origin in (tuple, Sequence):
        require(isinstance(record, list), where)
        return tuple(from_record(arguments[0], each, where) for each in record)
    elif origin is Mapping:
        require(isinstance(record, dict), where)
        return {
            from_record(str, key, where): from_record(arguments[1], each, where)
            for key, each in record.items()
        }
    elif kind is float:
        require(type(record) in (int, float) and math.isfinite(record), where)
        return float(record)
    elif kind in (str, int, bool, NoneType):
        require(type(record) is kind and (kind is not int or abs(record) < 2**64), where)
        if kind is str and not record.isascii():
            record.encode()  # refuses half a surrogate pair, which could never be printed
    else:
        types = _field_types(kind)
        require(isinstance(record, dict) and record.keys() == types.keys(), where)
        return kind(**{name: from_record(types[name], record[name], name) for name in types})
    return record
