"""The table, the model and the files in transit, which outlive every change of settings."""

from tabtrain.errors import TabtrainError
from tabtrain.exports.predictions import flag_summary, predictions_sheet
from tabtrain.exports.sheets.saving import file_chunks, own_suffix
from tabtrain.routes.table.engine.results import Result
from tabtrain.routes.table.engine.source import Source
from tabtrain.routes.table.messages import PredictFile, ShowColumns
from tabtrain.steps import Steps, within
from tabtrain.studio.engine.transfers import Transfers, check_model_size
from tabtrain.studio.engine.words import for_page
from tabtrain.tables.reading import ReadOptions, check_size, read_table_steps
from tabtrain.words import counted, some_of


class Workspace:
    def __init__(self) -> None:
        self.source: Source | None = None
        self.result: Result | None = None
        self.transfers = Transfers(
            {"source": check_size, "batch": check_size, "model": check_model_size}
        )
        # What the forms last asked, so that a new experiment shows the same until they ask again.
        self.columns = ShowColumns()
        self.first_curve = 0
        self.entries: dict[str, str] = {}

    def finished(self) -> Result:
        if self.result is None:
            raise TabtrainError("There is no model yet. Train one, or open a model file.")
        return self.result

    def predict_file(self, request: PredictFile, outdated: str) -> Steps[tuple[str, str]]:
        model, upload = self.finished().model, self.transfers.upload(request.topic)
        # A column that the model does not use may stay ambiguous: it is only copied.
        options = model.read_options(ReadOptions(**request.reading.given(), allow_ambiguous=True))
        table = yield from within(read_table_steps(upload.content(), options), 0, 0.25)
        found = yield from within(model.predict_steps(table), 0.25, 0.5)
        suffix = own_suffix(table)
        chunks = file_chunks(predictions_sheet(model.predictor.target, table, found), suffix)
        self.transfers.offer(request.topic, ((0.5 + done / 2, data) for done, data in chunks))
        said = [f"Predicted {counted(table.rows, 'row')}.", *map(for_page, table.notes[:5])]
        if doubts := [sentence.removesuffix(".") for sentence in flag_summary(found, table)]:
            said.append(f"Flagged: {some_of(doubts, 5)}.")
        if outdated:
            said.append(f"The model is out of date: {outdated}.")
        return suffix, " ".join(said)
