"""Python's values as JavaScript source. It is ASCII, and cannot end an HTML script element."""

import base64
import json
import re
from collections.abc import Mapping

import numpy as np

from tabtrain.core.arrays import Array

_NARROWEST_FIRST = ("uint8", "uint16", "int32", "float32", "float64")
_QUOTABLE = bytes.maketrans(b'"<\\', b"vwx")
# What Python's classes of characters hold, which is not what JavaScript's do.
_SPACES = r"\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_CLASSES = {r"\d": r"\p{Nd}", r"\w": r"\p{L}\p{N}_", r"\s": _SPACES}
_SYNTAX = {r"[^\W\d_]": r"[\p{L}\p{Nl}\p{No}]", ".": r"[^\n]", "*+": "*", r"\ ": " "}
_TOKEN = re.compile(r"\(\?P=\w+\)|\(\?P<|\[(?:\\.|[^\\\]])+\]|\\.|\*\+|#.*|[\s\S]")


class Code(str):
    """Source that `literal` leaves as it is."""


def literal(value: object) -> str:
    """A dict with `Code` for keys becomes an object, and any other a Map, whose keys are safe."""
    match value:
        case Code():
            return value
        case np.ndarray():
            return _tensor(value)
        case Mapping() if value and all(isinstance(key, Code) for key in value):
            return f"{{{', '.join(f'{key}: {literal(each)}' for key, each in value.items())}}}"
        case Mapping():
            return f"new Map({literal(list(value.items()))})"
        case set() | frozenset():
            return f"new Set({literal(sorted(value))})"
        case list() | tuple():
            return f"[{','.join(map(literal, value))}]"
    return json.dumps(value).replace("</", r"<\/").replace("<!", r"\x3c!")


def record(**fields: object) -> Code:
    return Code(literal({Code(name): value for name, value in fields.items()}))


def _tensor(array: Array) -> str:
    """In the narrowest type that loses nothing, for `unpacked` in operators.js."""
    with np.errstate(all="ignore"):
        dtype = next(e for e in _NARROWEST_FIRST if np.array_equal(array.astype(e), array, True))
    # Half of a tree's leaves may be -0.0. Adding 0 makes that 0.0, which takes one character.
    data = (array + 0).astype(np.dtype(dtype).newbyteorder("<")).tobytes()
    text = base64.a85encode(data + bytes(-len(data) % 4)).translate(_QUOTABLE).decode()
    return f'unpacked({literal(array.shape)}, {dtype.capitalize()}Array, "{text}")'


def regular_expression(pattern: re.Pattern[str] | str, around: str = "{}", flags: str = "") -> Code:
    """`around` may anchor it. This knows only as much syntax as the table's patterns use."""
    pattern = re.compile(pattern)
    classes = {} if pattern.flags & re.ASCII else _CLASSES

    def translate(found: re.Match[str]) -> str:
        token = found[0]
        if pattern.flags & re.VERBOSE and (token.isspace() or token[0] == "#"):
            return ""
        if token in _SYNTAX:
            return _SYNTAX[token]
        if token in classes:
            return f"[{classes[token]}]"
        if token[0] == "[":
            token = re.sub(r"\\U0*(\w{5})", r"\\u{\1}", token)
            return re.sub(r"\\.", lambda escape: classes.get(escape[0], escape[0]), token)
        return rf"\k<{token[4:-1]}>" if token.startswith("(?P=") else token.replace("(?P<", "(?<")

    source = around.format(_TOKEN.sub(translate, pattern.pattern))
    return Code(f'new RegExp({literal(source)}, "u{flags}")')
