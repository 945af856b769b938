from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from tabtrain.cli.arguments import given_fields
from tabtrain.cli.output import check_sheet_output, write_sheet
from tabtrain.cli.reading import read_table
from tabtrain.cli.terminal import print_notes, with_progress
from tabtrain.forecasting.job import forecast_steps, warm_up_for_forecast
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.results import FORECAST, forecast_sheet


def run(arguments: Namespace) -> None:
    check_sheet_output(arguments, FORECAST, arguments.file)
    given = given_fields(ForecastOptions, arguments)
    given["by"] = arguments.by and [name for name in arguments.by if name]
    options = ForecastOptions(**given)
    with suppress(OSError):  # reading says what is wrong
        warm_up_for_forecast(Path(arguments.file).stat().st_size)
    table = read_table(arguments)
    forecast = with_progress("Forecasting", forecast_steps(table, options))
    write_sheet(arguments, forecast_sheet(forecast, arguments.total))
    said = forecast.sentences()
    if forecast.total and not arguments.total:
        said.append("The rows leave the total out. To add it, with its own band, give --total.")
    print_notes([*(note for note in table.notes if note not in said), *said])
