from argparse import Namespace

from tabtrain.assumptions import without_questions
from tabtrain.cli.output import check_header, check_sheet_output, write_sheet
from tabtrain.cli.reading import read_options, read_table
from tabtrain.cli.terminal import print_notes, with_progress
from tabtrain.modelfile.envelope import from_path
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predictions_sheet import PREDICTIONS, flag_summary, predictions_sheet
from tabtrain.tables.table import Table
from tabtrain.tables.writing.sheet import Sheet


def run(arguments: Namespace) -> None:
    check_sheet_output(arguments, PREDICTIONS, arguments.model, arguments.file)
    model = from_path(arguments.model, "table", "pictures")
    if not isinstance(model, Model):
        from tabtrain.cli.pictures import sort_pictures

        sort_pictures(arguments, model)
        return
    table = read_table(arguments, model.read_options(read_options(arguments)))
    if arguments.out is not None:  # one row shows the header
        check_header(arguments, table, _predict(arguments, model, table.take([0]))[1].header)
    found, sheet = _predict(arguments, model, table)
    write_sheet(arguments, sheet)
    print_notes([*without_questions(table.notes), *flag_summary(found, table)])


def _predict(arguments: Namespace, model: Model, table: Table) -> tuple[Predictions, Sheet]:
    found = with_progress("Predicting", model.predict_steps(table))
    if arguments.ranges:
        found.ranges()  # says why, if there are none
    why = with_progress("Explaining", model.why_table_steps(table)) if arguments.why else None
    target, more = model.predictor.target, why.columns() if why else None
    return found, predictions_sheet(
        target, table, found, ranges=arguments.ranges, flags=arguments.flags, more=more
    )
