import sys
from argparse import Namespace

from tabtrain.cli.arguments import given_fields
from tabtrain.cli.output import check_output
from tabtrain.cli.reading import read_table
from tabtrain.cli.summary import print_verdict, summarise, summary_tables
from tabtrain.cli.terminal import print_json, print_notes, with_progress
from tabtrain.errors import TabtrainError
from tabtrain.files import MODEL_FILE
from tabtrain.tables.job import Job
from tabtrain.tables.recipe import Recipe


def run(arguments: Namespace) -> None:
    check_output(arguments, MODEL_FILE, arguments.file)
    if arguments.target is None:
        from tabtrain.cli.pictures import train_pictures

        train_pictures(arguments)
        return
    if arguments.backbone:
        raise TabtrainError("--backbone is for pictures, which have no --target. Leave one out.")
    recipe = Recipe(**given_fields(Recipe, arguments))
    job = Job(read_table(arguments), recipe)
    model = with_progress("Training", job.run())
    model.save(arguments.out, force=arguments.force)
    # The verdict holds the warning too, but may be going to a file or a program.
    leak = [model.leak.sentence] if model.leak and not sys.stdout.isatty() else []
    # Notes wait until the plan has been accepted, so that a mistake gets just its one line.
    print_notes([*job.table.notes, *model.notes, *leak, f"Saved {arguments.out}."])
    if arguments.json:
        print_json(summarise(job))
        return
    print_verdict(model.verdict, model.policies, model.headline, summary_tables(model))
