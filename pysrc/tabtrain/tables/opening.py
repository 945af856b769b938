"""Whatever a user passes as a table, as a Table."""

import os
from collections.abc import Callable
from dataclasses import fields
from inspect import signature
from typing import Any, TypeVar

from tabtrain.errors import TabtrainError
from tabtrain.files import read_file
from tabtrain.tables.limits import MAX_BYTES
from tabtrain.tables.reading import ReadOptions, check_size, read_table, table_from_columns
from tabtrain.tables.table import Table

Choices = TypeVar("Choices")


def open_table(source: object, options: ReadOptions) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(read_file(source, check_size, MAX_BYTES), options)
    if not hasattr(source, "items"):
        raise TabtrainError(
            "Expected a path, a DataFrame or a dict of columns as the table, "
            f"but got a {type(source).__name__}."
        )
    return table_from_columns(source, options)


def open_with(
    source: object, kind: Callable[..., Choices], target: str | None, options: dict[str, Any]
) -> tuple[Table, Choices]:
    """Share a Python call's keywords between reading the table and the work that follows."""
    readers, own = [each.name for each in fields(ReadOptions)], signature(kind).parameters
    reading = {name: options.pop(name) for name in readers if name in options}
    if unknown := options.keys() - own:
        known = ", ".join([*own, *readers])
        raise TabtrainError(f"Unknown option {min(unknown)!r}. Choose from: {known}.")
    if reading and isinstance(source, Table):
        raise TabtrainError(
            f"The table is read already, so {min(reading)} cannot apply. Pass a path."
        )
    choices = kind(target, **options)
    return open_table(source, ReadOptions(**reading)), choices
