"""JSON and JSON Lines: flat records, as a column of cells for each key."""

import json
import re
from typing import Any

from tabtrain.steps import Steps
from tabtrain.tables.limits import check_shape
from tabtrain.tables.table import NotATableError
from tabtrain.words import quoted

LOOKS_LIKE_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[')
_WRAPPER = re.compile(r'\s*(?:\{\s*"[^"\n]*"\s*:\s*(?=\[\s*\{))?\[?')  # as in {"data": [{...}]}
_BETWEEN = re.compile(r"[\s,]*")
_NEEDED = 'A table in JSON is a list of flat records, such as [{"size": 3, "town": "Oslo"}].'


def read_records(text: str) -> Steps[dict[str, list[Any]]]:
    decoder, opening = json.JSONDecoder(), _WRAPPER.match(text)
    columns: dict[str, list[Any]] = {}
    position, rows = opening.end() if opening else 0, 0
    while (gap := _BETWEEN.match(text, position)) and text[gap.end() : gap.end() + 1] not in "]":
        try:
            record, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            cause = f"The JSON is damaged in record {rows + 1:,}."
            raise NotATableError(f"{cause} {_NEEDED}") from error
        for key, value in (record if isinstance(record, dict) else {"": []}).items():
            if isinstance(value, dict | list):
                where = f"record {rows + 1:,}" + (f", under {quoted(key)}" if key else "")
                raise NotATableError(f"The JSON is not flat in {where}. {_NEEDED}")
            column = columns.setdefault(key, [])
            column += [*[None] * (rows - len(column)), value]
        rows += 1
        check_shape(rows, len(columns))
        if rows % 2000 == 0:
            yield position / len(text)
    return {key: column + [None] * (rows - len(column)) for key, column in columns.items()}
