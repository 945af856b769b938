"""The model file: one JSON document of plain data. docs/model-format.md describes it."""

import json
import zlib
from dataclasses import fields
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.files import PathLike, read_file
from tabtrain.modelfile.consistency import check_model
from tabtrain.modelfile.records import from_record, require, to_record
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.tasks import Classification, Regression

FORMAT = "tabtrain-model"
VERSION = 1
MAX_BYTES = 64 * 2**20
# Parsed JSON can take thirty times the memory of its text, unless it is mostly arrays.
_MAX_VALUES = 3_000_000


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


def to_bytes(model: Model) -> bytes:
    record = to_record(model)
    document = {"format": FORMAT, "version": VERSION, "checksum": checksum(record), "model": record}
    return _check_bytes(json.dumps(document, separators=(",", ":")).encode() + b"\n")


def from_bytes(data: bytes) -> Model:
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
    try:
        require(type(version) is int and version == VERSION, "the version")
        require(document.get("checksum") == checksum(document.get("model")), "the checksum")
        model: Model = from_record(Model, _with_task(document.get("model")), "the model")
        check_model(model)
    except (ValueError, OverflowError, RecursionError) as error:
        raise _damaged(ascii(str(error).partition(". ")[0][:80])[1:-1]) from None
    return model


def _with_task(record: Any) -> Any:
    """A target may have the fields of both tasks. Those of the other task are dropped."""
    try:
        target = record["predictor"]["target"]
        if "classes" in target and "log" in target:
            kind = Classification if target["classes"] else Regression
            record["predictor"]["target"] = {e.name: target.get(e.name) for e in fields(kind)}
    except (KeyError, TypeError, AttributeError):
        raise ValueError("the target is wrong") from None
    return record


def from_path(path: PathLike) -> Model:
    return from_bytes(read_file(path, _check_size, MAX_BYTES))


def _damaged(cause: str) -> TabtrainError:
    return TabtrainError(f"The model file is damaged ({cause}). Use another copy, or train again.")
