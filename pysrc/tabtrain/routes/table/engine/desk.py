"""The table, the model and the files in transit, which outlive every change of settings."""

import json
from dataclasses import dataclass, field
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.exports.spreadsheet import csv_chunks, flag_summary
from tabtrain.modelfile import envelope
from tabtrain.routes.table.engine.results import Result, opened_result
from tabtrain.routes.table.engine.source import Source, read_source
from tabtrain.routes.table.engine.transfer import Download, Upload
from tabtrain.routes.table.engine.words import counted, errors_for_page, for_page, some_of
from tabtrain.steps import Steps, within
from tabtrain.tables.reading import ReadOptions, check_size, read_table_steps

Answer = tuple[str, bytes] | None
_ARRIVED, _PREDICTED = 0.1, 0.5  # on the progress bar


@dataclass(eq=False)
class Desk:
    source: Source | None = None
    result: Result | None = None
    uploads: dict[str, Upload] = field(default_factory=dict)  # by purpose
    download: Download | None = None
    # The last values of each form, so that a new experiment shows the same until they come again.
    forms: dict[str, dict[str, str]] = field(default_factory=dict)

    def transfer(self, purpose: str, values: dict[str, str], data: bytes) -> Steps[Answer]:
        """One step in taking a file: begin, add its pieces, read it, fetch any answer, end.

        The purpose is "table", "model" or "batch". Nothing is replaced unless reading succeeds.
        """
        step = values["step"]
        if step == "begin":
            _check_size(purpose, size := int(values["size"]))
            self.uploads[purpose] = Upload(values["ticket"], values["name"], size)
        elif step == "end":
            self.uploads.pop(purpose, None)
            self.download = None if purpose == "batch" else self.download
        elif purpose not in self.uploads:
            raise TabtrainError("Reading was interrupted. Choose the file again.")
        elif step == "add":
            yield _ARRIVED * self.uploads[purpose].add(int(values["start"]), data)
        elif step == "fetch":
            assert self.download
            piece = yield from within(self.download.piece(int(values["piece"])), _PREDICTED, 1)
            return self.download.name, piece
        else:
            with errors_for_page():
                return (yield from self._read(purpose, json.loads(values["reading"])))
        return None

    def _read(self, purpose: str, reading: dict[str, Any]) -> Steps[Answer]:
        upload = self.uploads[purpose]
        if purpose == "table":
            self.source = yield from within(read_source(upload, reading), _ARRIVED, 1)
        elif purpose == "model":
            self.result = opened_result(envelope.from_bytes(upload.content()), upload.content())
        else:
            summary = yield from within(self._predict(upload, reading), _ARRIVED, _PREDICTED)
            return upload.name, summary.encode(errors="replace")
        return None

    def finished(self) -> Result:
        if self.result is None:
            raise TabtrainError("There is no model yet. Train one, or open a model file.")
        return self.result

    def _predict(self, upload: Upload, reading: dict[str, Any]) -> Steps[str]:
        model = self.finished().model
        # A column that the model does not use may stay ambiguous: it is only copied.
        options = model.read_options(ReadOptions(**reading, allow_ambiguous=True))
        table = yield from within(read_table_steps(upload.content(), options), 0, 0.5)
        found = yield from within(model.predict_steps(table), 0.5, 1)
        self.download = Download(upload.name, csv_chunks(model, table, found, True, True))
        doubts = [sentence.removesuffix(".") for sentence in flag_summary(found)]
        said = [f"Predicted {counted(table.rows, 'row')}.", *map(for_page, table.notes[:5])]
        return " ".join(said + [f"Flagged: {some_of(doubts, 5)}."] * bool(doubts))


def _check_size(purpose: str, size: int) -> None:
    if purpose != "model":
        check_size(size)
    elif size > envelope.MAX_BYTES:
        raise TabtrainError(
            f"This is too large for a model file, whose limit is {envelope.MAX_BYTES // 2**20} "
            "MB. Choose one that Tabtrain saved."
        )
