"""The table, the model and the files in transit, which outlive every change of settings."""

from tabtrain.errors import TabtrainError
from tabtrain.routes.table.engine.one_row import OneRow
from tabtrain.routes.table.engine.results import Result
from tabtrain.routes.table.engine.runs import Runs
from tabtrain.routes.table.engine.source import Source
from tabtrain.routes.table.messages import ShowColumns
from tabtrain.studio.engine.transfers import Transfers, check_model_size
from tabtrain.tables.reading import check_size
from tabtrain.tables.table import Table


class Workspace:
    def __init__(self) -> None:
        self.source: Source | None = None
        self.result: Result | None = None
        self.runs = Runs()
        self.transfers = Transfers(
            dict.fromkeys(("source", "batch", "evaluate"), check_size) | {"model": check_model_size}
        )
        # What the forms last asked, so that a new experiment shows the same until they ask again.
        self.columns = ShowColumns()
        self.first_curve = 0
        self.row = OneRow()

    def use(self, result: Result | None) -> None:
        self.result = result
        if result:
            self.row.predict(result.model, result.form)
        else:
            self.row.forget()

    def finished(self) -> Result:
        if self.result is None:
            raise TabtrainError("There is no model yet. Train one, or open a model file.")
        return self.result

    def table(self) -> Table:
        if self.source is None:
            raise TabtrainError("There is no table yet. Choose a file, or try a sample.")
        return self.source.table
