import sys
from argparse import ArgumentParser, Namespace

from tabtrain.cli.output import check_output
from tabtrain.cli.reading import add_file, read_options, read_table
from tabtrain.cli.terminal import print_notes, with_progress
from tabtrain.files import write_file

PURPOSE = "print a table with predictions, as CSV"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    add_file(parser)
    parser.add_argument("--ranges", action="store_true", help="add the ends of each 90%% range")
    parser.add_argument("--flags", action="store_true", help="add each row's doubtful inputs")
    parser.add_argument("--out", metavar="CSV", help="write to this file")


def run(arguments: Namespace) -> None:
    from tabtrain.exports.spreadsheet import csv_chunks, flag_summary
    from tabtrain.modelfile.envelope import from_path

    check_output(arguments.out, arguments.model, arguments.file)
    model = from_path(arguments.model, "table")
    table = read_table(arguments.file, model.read_options(read_options(arguments)))
    found = with_progress("Predicting", model.predict_steps(table))
    if arguments.ranges:
        found.ranges()  # says why, if there are none
    chunks = (
        text for _, text in csv_chunks(model, table, found, arguments.ranges, arguments.flags)
    )
    if arguments.out is None:
        sys.stdout.writelines(chunks)
    else:
        write_file(arguments.out, (text.encode(errors="replace") for text in chunks))
    print_notes([*table.notes, *flag_summary(found)])
