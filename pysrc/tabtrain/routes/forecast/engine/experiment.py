"""A forecast of the user's own table, through the same job as on the command line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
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
from tabtrain.steps import Steps, stage, staged
from tabtrain.studio.engine.transfers import Upload
from tabtrain.studio.messages import Report
from tabtrain.studio.sheet.engine.decisions import decisions_in
from tabtrain.studio.sheet.engine.experiment import SheetStudio
from tabtrain.studio.sheet.engine.sheet import Sheet
from tabtrain.studio.sheet.messages import MakeScript, ReadSheet
from tabtrain.tables.reading import check_size
from tabtrain.tables.writing.saving import file_chunks


@dataclass
class _Kept:
    """What outlives a change to the values that the user filled in, and no other change."""

    options: dict[str, Any]
    plain: Forecast | None = None  # without those values
    panels: dict[str, Panel | None] = field(default_factory=dict)  # so that the chart just moves


class Forecasting(SheetStudio[ForecastSetup]):
    """Every change of settings makes a new one, so its forecast is never stale."""

    SIZE_CHECKS: ClassVar = {"source": check_size}
    CONTROLS = views.CONTROLS
    NO_SHEET = "There is no table yet. Choose a file, or try a sample."

    def __init__(self, setup: ForecastSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._options = setup.columns | setup.options
        self._future = self._options.get("future", ())
        self._forecast: Forecast | None = None
        self._overview: dict[str, Panel | None] = {}
        self._asked = ShowSeries()
        others = self._options | {"future": ()}
        if "kept" not in memory or memory["kept"].options != others:
            memory["kept"] = _Kept(others)
        self._kept: _Kept = memory["kept"]

    def _finished(self) -> Forecast:
        if self._forecast is None:
            raise TabtrainError("There is no forecast yet.")
        return self._forecast

    @staged
    def _forecasts(self) -> Steps[Forecast]:
        table, kept = self.loaded().table, self._kept
        share = 0.5 if self._future and not kept.plain else 1
        if not kept.plain:
            plain = forecast_steps(table, ForecastOptions(**kept.options))
            kept.plain = yield from stage("Forecasting", share, plain)
        if not self._future:
            return kept.plain
        filled = forecast_steps(table, ForecastOptions(**self._options))
        return (yield from stage("Forecasting with your values", share, filled))

    def steps(self) -> Iterator[bool]:
        self.require_unambiguous_sheet()
        try:
            self._forecast = yield from self.with_progress(self._forecasts())
        except AmbiguousError as error:
            self._kept.panels = {"decisions": decisions_in((), error.ambiguities)}
        except TabtrainError:
            self._kept.panels = {}
            raise
        else:
            self._overview = views.overview(self._forecast, self._options.get("holidays"))
            self._show(self._forecast)

    def _show(self, forecast: Forecast) -> None:
        plain = self._kept.plain if self._future else None
        self._kept.panels = self._overview | views.series_panels(forecast, self._asked, plain)

    def activity(self) -> str:
        return "Forecasting"

    def next_step(self, state: RunState) -> str:
        if self.sheet is None:
            return "Start with a table: your own, or the sample."
        if self.sheet.card.questions:
            return "Answer the question under Data."
        if state != "done":
            return ""
        if not self._forecast:
            return "Answer the question under Forecast."
        return "" if self._future else "Finished."  # as a toast, it would cover the next field

    @panel(*views.PANELS)
    def forecast_panel(self, name: str) -> Panel | None:
        return self._kept.panels.get(name)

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
        file = self.loaded().card.name
        return views.report_of(self._finished(), file, self._asked.chosen, self._future)

    def answer(self, request: Request[Any]) -> object:
        match request:
            case ShowSeries():
                self._asked = request
                if self._forecast:
                    self._show(self._forecast)
            case OfferForecast(suffix, total):
                chunks = file_chunks(forecast_sheet(self._finished(), total), suffix)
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
        self._forecast, self._kept.plain, self._kept.panels = None, None, {}


EXPERIMENT = Forecasting
