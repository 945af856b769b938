from argparse import Namespace

from tabtrain.cli.arguments import given_fields
from tabtrain.cli.output import check_header, check_sheet_output, write_sheet
from tabtrain.cli.reading import read_table
from tabtrain.cli.terminal import print_notes, with_progress
from tabtrain.tables.deciding.filled_sheet import FILLED, possible_headers
from tabtrain.tables.deciding.filling import fill_steps
from tabtrain.tables.plan import classes_of
from tabtrain.tables.recipe import Recipe


def run(arguments: Namespace) -> None:
    recipe = Recipe(**given_fields(Recipe, arguments))
    check_sheet_output(arguments, FILLED, arguments.file)
    table = read_table(arguments)
    check_header(arguments, table, *possible_headers(table, classes_of(table, recipe)))
    filling = with_progress("Training", fill_steps(table, recipe))
    write_sheet(arguments, filling.sheet())
    model, surprises = filling.model, filling.surprises
    assert surprises is not None
    print_notes(
        [*dict.fromkeys([*table.notes, *model.notes]), str(model.verdict), filling.sentence]
    )
    print_notes([*filling.assumptions, surprises.sentence])
    print_notes(f"  row {e.number:,}: {e.value}, expected {e.expected}" for e in surprises.rows)
