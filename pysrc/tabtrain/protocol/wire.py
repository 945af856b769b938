"""Messages as bytes: JSON, followed by the raw contents of any arrays.

Pickle would be shorter, but the console's worker runs users' code and must not be able to run
any on the page.
"""

import json
import sys
from array import array
from typing import Any

_TAG = "\0"


def _holds_messages(module: str) -> bool:
    is_shared = module.startswith("tabtrain.protocol.")
    return is_shared or (module.startswith("tabtrain.") and module.endswith(".messages"))


def encode(message: object) -> bytes:
    buffers: list[bytes] = []

    def plain(value: Any) -> dict[str, Any]:
        if isinstance(value, bytes | array):
            buffers.append(bytes(value))
            return {_TAG: getattr(value, "typecode", "bytes"), "size": len(buffers[-1])}
        kind = type(value)
        if not _holds_messages(kind.__module__):
            raise TypeError(f"{kind.__name__} cannot be sent between the page and a worker")
        return {_TAG: f"{kind.__module__}.{kind.__name__}", **vars(value)}

    header = json.dumps(message, default=plain, separators=(",", ":")).encode()
    return b"".join([header, b"\n", *buffers])


def decode(data: bytes) -> Any:
    offset = data.index(b"\n") + 1

    def rebuild(fields: dict[str, Any]) -> object:
        nonlocal offset
        if _TAG not in fields:
            return fields
        module, _, name = fields.pop(_TAG).rpartition(".")
        if not module:
            start, offset = offset, offset + fields["size"]
            content = data[start:offset]
            return content if name == "bytes" else array(name, content)
        if _holds_messages(module):
            __import__(module)
            kind = getattr(sys.modules[module], name)
            if hasattr(kind, "__dataclass_fields__"):
                return kind(**fields)
        raise TypeError(f"{module}.{name} is not a message")

    return json.loads(data[:offset], object_hook=rebuild)
