"""The document around a model: its format, version, kind and checksum."""

import json
import zlib
from collections.abc import Callable
from importlib import import_module
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike, read_file
from tabtrain.modelfile.records import from_record, require, to_record

FORMAT = "tabtrain-model"
VERSION = 2
# Each kind has a module in schemas/, which is imported when such a file is met. It has:
#   ROOT      the record that the file holds
#   TAGS      the names of the records that stand in unions
#   UPGRADES  by version, a function that edits that version's JSON into the next one's
#   store     from the model and the caller's options to a ROOT
#   restore   from a ROOT and the caller's options to the model; ValueError if it does not fit
KINDS = {
    "table": "a model of a table",
    "pictures": "a model of pictures",
    "network": "a network made in Python",
}
MAX_BYTES = 64 * 2**20
# Parsed JSON can take thirty times the memory of its text, unless it is mostly arrays.
_MAX_VALUES = 3_000_000


class MissingPartError(TabtrainError):
    """The file is sound, but needs something from outside, such as the class of an own layer."""


def checksum(record: Any) -> str:
    text = json.dumps(record, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return f"{zlib.crc32(text.encode()):08x}"


def _check_size(size: int, values: int = 0) -> None:
    if size > MAX_BYTES or values > _MAX_VALUES:
        raise TabtrainError(
            f"This is too large for a model file: the limits are {MAX_BYTES // 2**20} MB and "
            f"{_MAX_VALUES:,} entries. Choose another file, or train on fewer columns."
        )


def _check_bytes(data: bytes) -> bytes:
    _check_size(len(data), sum(map(data.count, b",[{")))
    return data


def schema_of(kind: str) -> Any:
    return import_module(f"tabtrain.schemas.{kind}")


def to_bytes(model: Any, kind: str, **options: Any) -> bytes:
    schema = schema_of(kind)
    root = schema.store(model, **options)
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION, "kind": kind}
    try:
        record = to_record(root, schema.TAGS)
        document["checksum"] = checksum(record)
    except ValueError:  # better now than when the file is all that is left
        raise TabtrainError(
            "The model holds numbers that are not finite, so its file would not open. Train again."
        ) from None
    text = json.dumps(document | {"model": record}, separators=(",", ":"))
    return _check_bytes(text.encode() + b"\n")


def from_bytes(data: bytes, *kinds: str, **options: Any) -> Any:
    """The model, which must be of one of the kinds if any are given."""
    document = _document(data)
    version, kind, record = document.get("version"), document["kind"], document.get("model")
    if kinds and kind not in kinds:
        needed = " or ".join(KINDS[each] for each in kinds)
        raise TabtrainError(f"This file holds {KINDS[kind]}. Choose {needed}.")
    schema = schema_of(kind)
    try:
        require(type(version) is int and 1 <= version <= VERSION, "the version")
        require(document.get("checksum") == checksum(record), "the checksum")
        for older in range(document["version"], VERSION):
            _upgrade(schema.UPGRADES.get(older), record)
        root = from_record(schema.ROOT, record, schema.TAGS, "the model")
        return schema.restore(root, **options)
    except MissingPartError:
        raise
    except (ValueError, OverflowError, RecursionError) as error:
        raise _damaged(ascii(str(error).partition(". ")[0][:80])[1:-1]) from None


def from_path(path: PathLike, *kinds: str, **options: Any) -> Any:
    return from_bytes(read_model_file(path), *kinds, **options)


def read_model_file(path: PathLike) -> bytes:
    return read_file(path, _check_size, MAX_BYTES)


def kind_of(data: bytes) -> str:
    return str(_document(data)["kind"])


def _document(data: bytes) -> dict[str, Any]:
    _check_bytes(data)
    document = None
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        if FORMAT.encode() in data[:100]:
            raise _damaged("it is cut short or garbled") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise TabtrainError("This is not a Tabtrain model file. Choose one that Tabtrain saved.")
    version = document.get("version")
    if type(version) is int and VERSION < version < 10**6:
        raise TabtrainError(
            f"This model file is version {version}, newer than this Tabtrain, which reads up to "
            f"version {VERSION}. Update Tabtrain."
        )
    kind = "table" if version == 1 else document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise _damaged("the kind is wrong")
    return document | {"kind": kind}


def _upgrade(step: Callable[[Any], None] | None, record: Any) -> None:
    """A step may assume a sound record, since its failure means damage."""
    try:
        if step:
            step(record)
    except (LookupError, TypeError, AttributeError):
        raise ValueError("the model is wrong") from None


def _damaged(cause: str) -> TabtrainError:
    return TabtrainError(f"The model file is damaged ({cause}). Use another copy, or train again.")
