"""A forecast of the user's own table, through the same job as on the command line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tabtrain.assumptions import AmbiguousError
from tabtrain.engine.experiment import Experiment, tracked
from tabtrain.engine.scripts import call_source
from tabtrain.errors import TabtrainError
from tabtrain.exports.forecasts import forecast_sheet
from tabtrain.exports.sheets.saving import file_chunks
from tabtrain.forecasting.job import forecast_steps, warm_up_for_forecast
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.results import Forecast
from tabtrain.protocol.messages import Request, RunState
from tabtrain.protocol.panels import Code, Panel
from tabtrain.routes.forecast.engine import views
from tabtrain.routes.forecast.messages import ForecastSetup, MakeScript, OfferForecast, ShowSeries
from tabtrain.steps import Steps
from tabtrain.studio.engine.transfers import Transfers
from tabtrain.studio.messages import MakeReport, Transfer
from tabtrain.studio.sheet.engine.decisions import decisions_in
from tabtrain.studio.sheet.engine.sheet import Sheet, read_sheet, sheet_rows
from tabtrain.studio.sheet.messages import CloseSheet, ReadSheet, ShowRows
from tabtrain.tables.reading import check_size


@dataclass
class _Workspace:
    """What outlives a change of settings."""

    sheet: Sheet | None = None
    transfers: Transfers = field(default_factory=lambda: Transfers({"source": check_size}))


class Forecasting(Experiment[ForecastSetup]):
    def __init__(self, setup: ForecastSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._workspace: _Workspace = memory.setdefault("workspace", _Workspace())
        self._options = setup.columns | setup.options
        self._forecast: Forecast | None = None
        self._overview: dict[str, Panel | None] = {}
        self._series: dict[str, Panel | None] = {}
        self._asked = ShowSeries()
        self._fraction = 0.0

    def _sheet(self) -> Sheet:
        if self._workspace.sheet is None:
            raise TabtrainError("There is no table yet. Choose a file, or try the sample.")
        return self._workspace.sheet

    def _finished(self) -> Forecast:
        if self._forecast is None:
            raise TabtrainError("There is no forecast yet.")
        return self._forecast

    def steps(self) -> Iterator[bool]:
        if self._sheet().card.questions:
            raise TabtrainError("The file can be read in two ways. Answer the question under Data.")
        work = forecast_steps(self._sheet().table, ForecastOptions(**self._options))
        try:
            forecast = yield from tracked(work, self._set_fraction)
        except AmbiguousError as error:
            self._overview = {"decisions": decisions_in((), error.ambiguities)}
            return
        self._forecast, self._overview = forecast, views.overview(forecast)
        self._series = views.series_panels(forecast, self._asked)

    def _set_fraction(self, fraction: float) -> None:
        self._fraction = fraction

    def is_live(self) -> bool:
        return False

    def progress(self) -> float:
        return 1.0 if self._forecast else self._fraction

    def status(self, state: RunState) -> str:
        sheet = self._workspace.sheet
        if sheet is None:
            return "Start with a table: your own, or the sample."
        if sheet.card.questions:
            return "Answer the question under Data."
        if state == "done" and not self._forecast:
            return "Answer the question under Forecast."
        return {"running": "Forecasting…", "paused": "Paused.", "done": "Finished."}.get(state, "")

    def view(self, name: str) -> Panel | None:
        sheet = self._workspace.sheet
        if sheet and name == "sheet":
            return sheet.card
        if sheet and name == "code":
            return Code(self._script(sheet.card.name))
        return self._overview.get(name) or self._series.get(name)

    def _script(self, file: str) -> str:
        options = self._options | self._sheet().card.reading.given()
        call = call_source(f"forecast = tt.forecast(\n    {file!r},", options)
        return "\n".join(
            ["import tabtrain as tt", "", *call, "print(forecast)", 'forecast.save("forecast.csv")']
        )

    def spell(self, error: TabtrainError) -> str:
        return views.in_page_words(error)

    def answer(self, request: Request[Any]) -> object:
        transfers = self._workspace.transfers
        match request:
            case _ if isinstance(request, Transfer):
                return transfers.answer(request)
            case ReadSheet():
                return self._read(request)
            case ShowRows(around):
                return sheet_rows(self._sheet().table, around)
            case CloseSheet():
                self._replace_sheet(None)
            case ShowSeries():
                self._asked = request
                if self._forecast:
                    self._series = views.series_panels(self._forecast, request)
            case OfferForecast(suffix):
                transfers.offer(
                    request.topic, file_chunks(forecast_sheet(self._finished()), suffix)
                )
            case MakeReport():
                return views.report_of(
                    self._finished(), self._sheet().card.name, self._asked.chosen
                )
            case MakeScript(file):
                return self._script(file)
        return None

    def _read(self, request: ReadSheet) -> Steps[None]:
        upload = self._workspace.transfers.upload(request.topic)
        warm_up_for_forecast(upload.size)
        self._replace_sheet((yield from read_sheet(upload, request, self._workspace.sheet)))

    def _replace_sheet(self, sheet: Sheet | None) -> None:
        self._workspace.sheet = sheet
        self._forecast, self._overview, self._series = None, {}, {}


EXPERIMENT = Forecasting
