from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from tabtrain.cli.reading import read_table
from tabtrain.cli.terminal import notes_as_json, print_columns, print_json, print_notes
from tabtrain.tables.table import describe
from tabtrain.words import some_of


def run(arguments: Namespace) -> None:
    table = read_table(arguments)
    print_notes(table.notes)
    summary: dict[str, Any] = describe(table) | notes_as_json(table.notes)
    if arguments.json:
        print_json(summary)
        return
    print(f"{table.rows:,} rows, {len(table.columns):,} columns")
    rows = [[e["name"], e["kind"], f"{e['missing']:,}", _values(e)] for e in summary["columns"]]
    print_columns([["column", "kind", "missing", "values"], *rows])
    if table.skipped:
        print()
        print_columns([["skipped", "why"], *_skipped(table.skipped)])


def _skipped(rows: Sequence[tuple[int, str]]) -> Iterator[list[str]]:
    """One line for each run of rows that have the same reason."""
    runs = groupby(enumerate(rows), lambda each: (each[1][0] - each[0], each[1][1]))
    for (_, reason), run in runs:
        first, *rest = (number for _, (number, _) in run)
        yield [f"rows {first} to {rest[-1]}" if rest else f"row {first}", reason]


def _values(column: dict[str, Any]) -> str:
    if "levels" in column:
        return some_of([level[:30] for level in column["levels"]], 6)
    if column.get("min") is None:
        return ""
    if column["kind"] == "date":
        return f"{column['min']} to {column['max']}"
    if "clock" in column:
        from tabtrain.tables.writing.spelling import spell_duration

        values = (column[key] for key in ("min", "max", "mean"))
        low, high, mean = (spell_duration(each, column["clock"]) for each in values)
        return f"{low} to {high}, mean {mean}"
    return f"{column['min']:.10g} to {column['max']:.10g}, mean {column['mean']:.6g}"
