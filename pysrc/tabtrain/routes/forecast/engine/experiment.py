"""A forecast of the user's own table, through the same job as on the command line."""

from collections.abc import Iterator
from typing import Any, ClassVar

from tabtrain.assumptions import AmbiguousError
from tabtrain.engine.experiment import panel
from tabtrain.engine.scripts import call_source
from tabtrain.errors import TabtrainError
from tabtrain.forecasting.job import forecast_steps, warm_up_for_forecast
from tabtrain.forecasting.options import ForecastOptions
from tabtrain.forecasting.results import Forecast, forecast_sheet
from tabtrain.protocol.messages import Request, RunState
from tabtrain.protocol.panels import Code, Panel
from tabtrain.routes.forecast.engine import views
from tabtrain.routes.forecast.messages import ForecastSetup, OfferForecast, ShowSeries
from tabtrain.steps import Steps
from tabtrain.studio.engine.transfers import Upload
from tabtrain.studio.messages import Report
from tabtrain.studio.sheet.engine.decisions import decisions_in
from tabtrain.studio.sheet.engine.experiment import SheetStudio
from tabtrain.studio.sheet.engine.sheet import Sheet
from tabtrain.studio.sheet.messages import MakeScript, ReadSheet
from tabtrain.tables.reading import check_size
from tabtrain.tables.writing.saving import file_chunks


class Forecasting(SheetStudio[ForecastSetup]):
    """Every change of settings makes a new one, so its forecast is never stale."""

    SIZE_CHECKS: ClassVar = {"source": check_size}
    CONTROLS = views.CONTROLS
    NO_SHEET = "There is no table yet. Choose a file, or try the sample."

    def __init__(self, setup: ForecastSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._options = setup.columns | setup.options
        self._forecast: Forecast | None = None
        self._panels: dict[str, Panel | None] = {}
        self._series_panels: dict[str, Panel | None] = {}
        self._asked = ShowSeries()

    def _finished(self) -> Forecast:
        if self._forecast is None:
            raise TabtrainError("There is no forecast yet.")
        return self._forecast

    def steps(self) -> Iterator[bool]:
        self.require_unambiguous_sheet()
        work = forecast_steps(self.loaded().table, ForecastOptions(**self._options))
        try:
            forecast = yield from self.with_progress(work)
        except AmbiguousError as error:
            self._panels = {"decisions": decisions_in((), error.ambiguities)}
            return
        self._forecast, self._panels = forecast, views.overview(forecast)
        self._series_panels = views.series_panels(forecast, self._asked)

    def activity(self) -> str:
        return "Forecasting"

    def next_step(self, state: RunState) -> str:
        if self.sheet is None:
            return "Start with a table: your own, or the sample."
        if self.sheet.card.questions:
            return "Answer the question under Data."
        if state != "done":
            return ""
        return "Finished." if self._forecast else "Answer the question under Forecast."

    @panel(*views.PANELS)
    def forecast_panel(self, name: str) -> Panel | None:
        return self._panels.get(name) or self._series_panels.get(name)

    @panel("code")
    def code_panel(self) -> Code | None:
        return Code(self._script(self.sheet.card.name)) if self.sheet else None

    def _script(self, file: str) -> str:
        options = self._options | self.loaded().card.reading.given()
        call = call_source(f"forecast = tt.forecast(\n    {file!r},", options)
        return "\n".join(
            ["import tabtrain as tt", "", *call, "print(forecast)", 'forecast.save("forecast.csv")']
        )

    def report(self) -> Report:
        return views.report_of(self._finished(), self.loaded().card.name, self._asked.chosen)

    def answer(self, request: Request[Any]) -> object:
        match request:
            case ShowSeries():
                self._asked = request
                if self._forecast:
                    self._series_panels = views.series_panels(self._forecast, request)
            case OfferForecast(suffix):
                chunks = file_chunks(forecast_sheet(self._finished()), suffix)
                self.transfers.offer(request.topic, chunks)
            case MakeScript(file):
                return self._script(file)
            case _:
                return super().answer(request)
        return None

    def read(self, upload: Upload, request: ReadSheet) -> Steps[None]:
        warm_up_for_forecast(upload.size)
        return super().read(upload, request)

    def use_sheet(self, sheet: Sheet | None) -> None:
        super().use_sheet(sheet)
        self._forecast, self._panels, self._series_panels = None, {}, {}


EXPERIMENT = Forecasting
