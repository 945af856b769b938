"""The table that a command reads, and the flags that say how."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from typing import Any

from tabtrain.cli.terminal import with_progress
from tabtrain.errors import TabtrainError
from tabtrain.files import read_file
from tabtrain.tables.limits import MAX_BYTES
from tabtrain.tables.reading import ReadOptions, check_size, read_table_steps
from tabtrain.tables.table import Table
from tabtrain.words import quoted


def add_file(parser: ArgumentParser) -> None:
    """A flag that is named as a field of ReadOptions sets that field."""
    parser.add_argument("file", metavar="FILE", help="CSV or other text, xlsx, xls or ods")
    add = parser.add_argument_group("reading (worked out from the file unless given)").add_argument
    add("--sheet", help="a sheet's name, or its number from 1")
    add("--encoding", help="such as utf-8 or windows-1250")
    add("--separator", type=_separator, help="one character, or 'tab'")
    add("--header", action=BooleanOptionalAction, help="whether a row names the columns")
    add("--header-row", type=int, metavar="N", help="the row that names the columns, from 1")
    add("--last-row", type=int, metavar="N", help="the last row of data")
    for flag, role in (("--skip-rows", "to leave out"), ("--keep-rows", "that are data")):
        add(flag, action="append", default=[], metavar="ROWS", help=f"rows {role}, as in 7,12-15")
    add(
        "--stack",
        action=BooleanOptionalAction,
        help="whether tables with the same columns, side by side or on several sheets, are one",
    )
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: '.' or ','")
    add("--date-order", choices=("dmy", "mdy", "ymd"), type=str.lower)
    add("--missing", action="append", default=[], metavar="VALUE", help="also means missing")
    add("--not-missing", action="append", default=[], metavar="VALUE", help="is a real value")
    add(
        "--kind",
        action="append",
        default=[],
        metavar="COLUMN=KIND",
        help="read a column as number, category, date or text",
    )


def _separator(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def read_options(arguments: Namespace) -> ReadOptions:
    kinds: dict[str, Any] = {}
    for choice in arguments.kind:
        name, equals, kind = choice.rpartition("=")
        if not equals:
            raise TabtrainError(f"Expected --kind COLUMN=KIND, but got {quoted(choice)}.")
        kinds[name] = kind.lower()
    names = {each.name for each in fields(ReadOptions)}
    given = {name: value for name, value in vars(arguments).items() if name in names}
    return ReadOptions(**given, kinds=kinds)


def read_table(path: str, options: ReadOptions) -> Table:
    data = read_file(path, check_size, MAX_BYTES)
    return with_progress("Reading", read_table_steps(data, options))
