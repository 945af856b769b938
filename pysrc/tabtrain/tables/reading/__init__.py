"""Reads tables as people save them. The `_steps` forms yield the fraction done as they go."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tabtrain.steps import Steps, finish
from tabtrain.tables.limits import check_size as check_size
from tabtrain.tables.reading.options import ReadOptions as ReadOptions

if TYPE_CHECKING:
    from tabtrain.tables.table import Table

# The imports below are late, so that code which only needs a format or the options stays light.


def read_table(data: bytes, options: ReadOptions | None = None) -> Table:
    """Read a file's bytes: separated or aligned text, xlsx, xls or ods."""
    return finish(read_table_steps(data, options))


def read_text(text: str, options: ReadOptions | None = None) -> Table:
    """Read pasted text."""
    return finish(read_text_steps(text, options))


def read_table_steps(data: bytes, options: ReadOptions | None = None) -> Steps[Table]:
    from tabtrain.tables.reading.steps import from_bytes

    return from_bytes(data, options or ReadOptions())


def read_text_steps(text: str, options: ReadOptions | None = None) -> Steps[Table]:
    from tabtrain.tables.reading.steps import from_text

    return from_text(text, options or ReadOptions())


def table_from_columns(columns: Any, options: ReadOptions | None = None) -> Table:
    """Type a DataFrame, or a mapping from names to sequences. Every row is kept."""
    from tabtrain.tables.reading.steps import from_columns

    return from_columns(columns, options or ReadOptions())
