"""What inspect, train, predict and export do. Each imports only what it needs."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.files import write_file
from tabtrain.steps import finish
from tabtrain.tables.opening import open_table
from tabtrain.tables.reading import ReadOptions
from tabtrain.tables.reading.formats import shorten
from tabtrain.tables.table import describe


def _printable(text: str) -> str:
    """A table's text must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _note(lines: Iterable[str]) -> None:
    for line in lines:
        print(_printable(line), file=sys.stderr)


def _print_columns(rows: list[list[str]]) -> None:
    cells = [list(map(_printable, row)) for row in rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _read_options(arguments: Namespace) -> ReadOptions:
    kinds: dict[str, Any] = {}
    for choice in arguments.kind:
        name, equals, kind = choice.rpartition("=")
        if not equals:
            raise TabtrainError(f"Expected --kind COLUMN=KIND, but got {shorten(choice)}.")
        kinds[name] = kind.lower()
    return ReadOptions(
        sheet=arguments.sheet,
        encoding=arguments.encoding,
        separator="\t" if arguments.separator in ("tab", "\\t") else arguments.separator,
        header=arguments.header,
        decimal=arguments.decimal,
        date_order=arguments.date_order,
        missing=arguments.missing,
        kinds=kinds,
    )


def _check_output(out: str | None, *sources: str) -> None:
    """Before any work is done."""
    if out is None:
        return
    path = Path(out)
    if not path.resolve().parent.is_dir() or path.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise TabtrainError(f"Cannot write {out!r}: {cause}. Choose another path.")
    if path.is_file() and any(Path(each).is_file() and path.samefile(each) for each in sources):
        raise TabtrainError(f"Writing {out!r} would replace an input. Choose another path.")


def _values(column: dict[str, Any]) -> str:
    if "levels" in column:
        levels = column["levels"]
        more = f" and {len(levels) - 6:,} more" if len(levels) > 6 else ""
        return ", ".join(level[:30] for level in levels[:6]) + more
    if column.get("min") is None:
        return ""
    if column["kind"] == "date":
        return f"{column['min']} to {column['max']}"
    return f"{column['min']:.10g} to {column['max']:.10g}, mean {column['mean']:.6g}"


def inspect(arguments: Namespace) -> None:
    table = open_table(arguments.file, _read_options(arguments))
    _note(table.notes)
    summary = describe(table)
    if arguments.json:
        print(json.dumps(summary, indent=2))
        return
    print(f"{table.rows:,} rows, {len(table.columns):,} columns")
    rows = [[e["name"], e["kind"], f"{e['missing']:,}", _values(e)] for e in summary["columns"]]
    _print_columns([["column", "kind", "missing", "values"], *rows])


def train(arguments: Namespace) -> None:
    from tabtrain.cli.summary import summarise, summary_tables
    from tabtrain.tables.explaining import explain
    from tabtrain.tables.job import Job
    from tabtrain.tables.recipe import Recipe

    options = {each.name for each in fields(Recipe)}
    recipe = Recipe(**{name: value for name, value in vars(arguments).items() if name in options})
    _check_output(arguments.out, arguments.file)
    job = Job(open_table(arguments.file, _read_options(arguments)), recipe)
    stages = set()
    for _ in job.run():
        # Notes wait until the plan has been accepted, so that a mistake gets just its one line.
        if hasattr(job, "held_out") and job.stage not in stages and sys.stderr.isatty():
            stages.add(job.stage)
            _note([f"{job.stage} ({job.fraction:.0%})"])
    assert job.model is not None
    job.model.save(arguments.out)
    explanation = finish(explain(job, curves=0))
    leak = [explanation.leak.sentence] if explanation.leak else []
    _note([*job.table.notes, *job.model.notes, *leak, f"Saved {arguments.out}."])
    summary = summarise(job, explanation)
    if arguments.json:
        print(json.dumps(summary, indent=2))
        return
    print(_printable(job.model.headline))
    for rows in summary_tables(summary):
        print()
        _print_columns(rows)


def predict(arguments: Namespace) -> None:
    from tabtrain.exports.spreadsheet import csv_chunks, flag_summary
    from tabtrain.modelfile.envelope import from_path

    _check_output(arguments.out, arguments.model, arguments.file)
    model = from_path(arguments.model)
    table = open_table(arguments.file, model.read_options(_read_options(arguments)))
    found = finish(model.predict_steps(table))
    if arguments.ranges:
        found.ranges()  # says why, if there are none
    chunks = (
        text for _, text in csv_chunks(model, table, found, arguments.ranges, arguments.flags)
    )
    if arguments.out is None:
        sys.stdout.writelines(chunks)
    else:
        write_file(arguments.out, (text.encode(errors="replace") for text in chunks))
    _note([*table.notes, *flag_summary(found)])


def export(arguments: Namespace) -> None:
    from tabtrain.modelfile.envelope import from_path

    model = from_path(arguments.model)
    if arguments.to == "python":
        from tabtrain.exports.python import to_python

        _check_output(arguments.out, arguments.model)
        if arguments.out is None:
            sys.stdout.write(to_python(model))
        else:
            write_file(arguments.out, [to_python(model).encode()])
        return
    from tabtrain.exports.tfjs import to_tfjs

    exported = to_tfjs(model)
    folder = Path(arguments.out or f"{Path(arguments.model).stem}-tfjs")
    folder.mkdir(parents=True, exist_ok=True)
    for name in exported:
        _check_output(str(folder / name), arguments.model)
    for name, contents in exported.items():
        write_file(folder / name, [contents])
        print(folder / name)
