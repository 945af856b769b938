import json
import sys
from argparse import ArgumentParser, Namespace

from tabtrain.cli.output import add_output, check_output
from tabtrain.cli.reading import add_file, read_options, read_table
from tabtrain.cli.summary import summarise, summary_tables
from tabtrain.cli.terminal import print_notes, print_report, with_progress
from tabtrain.cli.training import add_training, read_recipe
from tabtrain.files import MODEL_FILE
from tabtrain.tables.job import Job


def add_arguments(parser: ArgumentParser) -> None:
    add_file(parser)
    add_training(parser)
    add_output(parser, "MODEL", "the model file to write", required=True)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(arguments: Namespace) -> None:
    check_output(arguments, MODEL_FILE, arguments.file)
    if arguments.target is None:
        from tabtrain.cli.pictures import train_pictures

        train_pictures(arguments)
        return
    recipe = read_recipe(arguments)
    job = Job(read_table(arguments.file, read_options(arguments)), recipe)
    model = with_progress("Training", job.run())
    model.save(arguments.out, force=arguments.force)
    # The headline holds the warning too, but may be going to a file or a program.
    leak = [model.leak.sentence] if model.leak and not sys.stdout.isatty() else []
    # Notes wait until the plan has been accepted, so that a mistake gets just its one line.
    print_notes([*job.table.notes, *model.notes, *leak, f"Saved {arguments.out}."])
    if arguments.json:
        print(json.dumps(summarise(job), indent=2))
        return
    print_report(model.headline, summary_tables(model))
