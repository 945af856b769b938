from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from tabtrain.cli.output import add_sheet_output, check_sheet_output, write_sheet
from tabtrain.cli.reading import add_file, read_options, read_table
from tabtrain.cli.terminal import print_notes, with_progress
from tabtrain.forecasting.job import forecast_steps, warm_up_for_forecast
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.results import FORECAST, forecast_sheet


def add_arguments(parser: ArgumentParser) -> None:
    add_file(parser)
    add = parser.add_argument_group("forecasting (worked out unless given)").add_argument
    add("--target", metavar="COLUMN", help="the numbers to forecast")
    add("--time", metavar="COLUMN", help="their dates or years")
    add("--by", action="append", metavar="COLUMN", help="a series for each value; '' for one")
    add("--horizon", type=int, metavar="N", help="how many periods ahead")
    add("--every", metavar="PERIOD", help="hour, day, week, month, quarter or year")
    add("--combine", choices=("sum", "mean"), help="what to do with a period's rows")
    add("--keep-last", action="store_true", help="use a last period that looks unfinished")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="WHAT",
        help="use what would be left out: first, strays, repeats or closed",
    )
    add("--first-year", type=int, metavar="YEAR", help="of the earliest row, if fiscal or missing")
    add("--first-month", type=int, metavar="N", help="of a fiscal year; 1 for calendar years")
    add_sheet_output(parser)


def run(arguments: Namespace) -> None:
    check_sheet_output(arguments, FORECAST, arguments.file)
    given = {each.name: getattr(arguments, each.name) for each in fields(ForecastOptions)}
    given["by"] = arguments.by and [name for name in arguments.by if name]
    options = ForecastOptions(**given)
    with suppress(OSError):  # reading says what is wrong
        warm_up_for_forecast(Path(arguments.file).stat().st_size)
    table = read_table(arguments.file, read_options(arguments))
    forecast = with_progress("Forecasting", forecast_steps(table, options))
    write_sheet(arguments, forecast_sheet(forecast))
    said = forecast.sentences()
    print_notes([*(note for note in table.notes if note not in said), *said])
