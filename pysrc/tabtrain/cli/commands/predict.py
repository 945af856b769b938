from argparse import Namespace

from tabtrain.assumptions import without_questions
from tabtrain.cli.output import check_header, check_sheet_output, write_sheet
from tabtrain.cli.reading import read_options, read_table
from tabtrain.cli.terminal import print_notes, with_progress
from tabtrain.errors import TabtrainError
from tabtrain.modelfile.envelope import from_path
from tabtrain.tables.deciding.ranking import Ranking, chosen_order
from tabtrain.tables.model import Model
from tabtrain.tables.predicting.predictor import Predictions
from tabtrain.tables.predictions_sheet import PREDICTIONS, flag_summary, predictions_sheet
from tabtrain.tables.table import Table
from tabtrain.tables.writing.sheet import Sheet


def run(arguments: Namespace) -> None:
    if arguments.rank_by is not None and arguments.top is None:
        raise TabtrainError("--rank-by orders a list. Say how long it is to be, with --top N.")
    check_sheet_output(arguments, PREDICTIONS, arguments.model, arguments.file)
    model = from_path(arguments.model, "table", "pictures")
    if not isinstance(model, Model):
        from tabtrain.cli.pictures import sort_pictures

        if arguments.top:
            raise TabtrainError("--top ranks a table's rows, but this model sorts pictures.")
        sort_pictures(arguments, model)
        return
    by = chosen_order(model, arguments.rank_by) if arguments.top else None
    table = read_table(arguments, model.read_options(read_options(arguments)))
    if arguments.out is not None:  # one row shows the header
        check_header(arguments, table, _predict(arguments, model, table.take([0]), by)[1].header)
    found, sheet = _predict(arguments, model, table, by)
    write_sheet(arguments, sheet)
    print_notes([*without_questions(table.notes), *flag_summary(found, table)])


def _predict(
    arguments: Namespace, model: Model, table: Table, by: str | None
) -> tuple[Predictions, Sheet]:
    found = with_progress("Predicting", model.predict_steps(table))
    if arguments.ranges:
        found.ranges()  # says why, if there are none
    columns = {"ranges": arguments.ranges, "flags": arguments.flags}
    if by is not None:
        top = Ranking.of(model, table, found, by).top(arguments.top, why=arguments.why, **columns)
        return found, with_progress("Ranking", top)
    why = with_progress("Explaining", model.why_table_steps(table)) if arguments.why else None
    more = why.columns() if why else None
    return found, predictions_sheet(model.predictor.target, table, found, more=more, **columns)
