"""A studio that holds one spreadsheet."""

from typing import Any

from tabtrain.engine.experiment import S, panel
from tabtrain.errors import TabtrainError
from tabtrain.protocol.messages import Request
from tabtrain.steps import Steps
from tabtrain.studio.engine.experiment import StudioExperiment
from tabtrain.studio.engine.transfers import Upload
from tabtrain.studio.sheet.engine.sheet import Sheet, read_sheet, sheet_rows
from tabtrain.studio.sheet.messages import CloseSheet, ReadSheet, SheetCard, ShowRows


class SheetStudio(StudioExperiment[S]):
    """The sheet outlives every change of settings."""

    NO_SHEET = "There is no table yet. Choose a file, or try a sample."

    @property
    def sheet(self) -> Sheet | None:
        sheet: Sheet | None = self.memory.get("sheet")
        return sheet

    def use_sheet(self, sheet: Sheet | None) -> None:
        self.memory["sheet"] = sheet

    def loaded(self) -> Sheet:
        if self.sheet is None:
            raise TabtrainError(self.NO_SHEET)
        return self.sheet

    def require_unambiguous_sheet(self) -> None:
        if self.loaded().card.questions:
            raise TabtrainError("The file can be read in two ways. Answer the question under Data.")

    def read(self, upload: Upload, request: ReadSheet) -> Steps[None]:
        self.use_sheet((yield from read_sheet(upload, request, self.sheet)))

    @panel("sheet")
    def sheet_panel(self) -> SheetCard | None:
        return self.sheet.card if self.sheet else None

    def answer(self, request: Request[Any]) -> object:
        match request:
            case ReadSheet():
                return self.read(self.transfers.upload(request.topic), request)
            case ShowRows(around):
                return sheet_rows(self.loaded().table, around)
            case CloseSheet():
                self.use_sheet(None)
                return None
        return super().answer(request)
