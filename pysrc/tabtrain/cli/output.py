"""Where a command writes. It replaces only a file that it could have written, unless forced."""

import sys
from argparse import Namespace
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from tabtrain.cli.terminal import print_notes, progress_bar, with_progress
from tabtrain.errors import TabtrainError
from tabtrain.files import FileType, PathLike, check_replaceable, write_file
from tabtrain.tables.table import Table
from tabtrain.tables.writing.replacing import with_header
from tabtrain.tables.writing.saving import check_suffix, plan_output
from tabtrain.tables.writing.separated import Dialect, separated_chunks
from tabtrain.tables.writing.sheet import Chunks, Sheet


def check_output(arguments: Namespace, written: FileType, *inputs: str) -> None:
    """Before any work is done."""
    if arguments.out is None:
        return
    path = Path(arguments.out)
    if not path.resolve().parent.is_dir() or path.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise TabtrainError(f"Cannot write {arguments.out!r}: {cause}. Choose another path.")
    spare_inputs(path, *inputs)
    check_replaceable(arguments.out, written, force=arguments.force)


def spare_inputs(out: PathLike, *inputs: str) -> None:
    """Not even --force replaces what the command reads."""
    path = Path(out)
    if path.is_file() and any(Path(each).is_file() and path.samefile(each) for each in inputs):
        raise TabtrainError(f"Writing {str(out)!r} would replace an input. Choose another path.")


def check_sheet_output(arguments: Namespace, written: FileType, *inputs: str) -> None:
    check_output(arguments, written, *inputs)
    check_suffix(arguments.out or "", arguments.file)


def check_header(arguments: Namespace, table: Table, *headers: Sequence[str]) -> None:
    """Once the table is read, and before the long work."""
    if arguments.out is not None:
        check_replaceable(arguments.out, with_header(table, *headers), force=arguments.force)


def write_sheet(arguments: Namespace, sheet: Sheet) -> None:
    """A file is in the table's own dialect. Standard output always has commas and points."""
    output = with_progress("Opening the workbook", plan_output(sheet, arguments.out or ".csv"))
    if arguments.out is not None:
        written = with_header(sheet.table, sheet.header)
        with closing(_showing_progress(output.chunks)) as pieces:
            write_file(arguments.out, pieces, written, force=arguments.force)
    elif sys.stdout.isatty():  # where a bar would mix with the rows
        sys.stdout.buffer.writelines(piece for _, piece in separated_chunks(sheet, Dialect()))
    else:
        with closing(_showing_progress(separated_chunks(sheet, Dialect()))) as pieces:
            sys.stdout.buffer.writelines(pieces)
    print_notes(filter(None, [*output.notes, output.loss]))


def _showing_progress(chunks: Chunks) -> Generator[bytes, None, None]:
    with progress_bar("Writing") as show:
        for fraction, piece in chunks:
            show(fraction)
            yield piece
