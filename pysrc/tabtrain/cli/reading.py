"""The table that a command reads."""

from argparse import Namespace
from typing import Any

from tabtrain.cli.arguments import given_fields
from tabtrain.cli.terminal import with_progress
from tabtrain.errors import TabtrainError
from tabtrain.files import read_file
from tabtrain.tables.limits import MAX_BYTES
from tabtrain.tables.reading import ReadOptions, check_size, read_table_steps
from tabtrain.tables.table import Table
from tabtrain.words import quoted


def read_options(arguments: Namespace) -> ReadOptions:
    kinds: dict[str, Any] = {}
    for choice in arguments.kind:
        name, equals, kind = choice.rpartition("=")
        if not equals:
            raise TabtrainError(f"Expected --kind COLUMN=KIND, but got {quoted(choice)}.")
        kinds[name] = kind.lower()
    return ReadOptions(**given_fields(ReadOptions, arguments), kinds=kinds)


def read_table(arguments: Namespace, options: ReadOptions | None = None) -> Table:
    """Under the flags' own options, unless others are given."""
    options = options or read_options(arguments)
    data = read_file(arguments.file, check_size, MAX_BYTES)
    return with_progress("Reading", read_table_steps(data, options))
