"""The face of the exported Python script."""

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from tabtrain.assumptions import without_questions
from tabtrain.errors import Option, TabtrainError, spell
from tabtrain.steps import finish
from tabtrain.tables.opening import open_table
from tabtrain.tables.predicting.batches import predict_table
from tabtrain.tables.predicting.inputs import is_one_row
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.predictions_sheet import flag_summary, predictions_sheet
from tabtrain.tables.reading import ReadOptions
from tabtrain.tables.table import Table
from tabtrain.tables.writing.separated import Dialect, separated_chunks
from tabtrain.words import printable

_NEEDS_MORE = (
    "This script has no library for workbooks. Save the table as CSV, or use `tabtrain predict`."
)


def _parser() -> ArgumentParser:
    """With the reading flags of `tabtrain predict`, so that a question can be answered."""
    parser = ArgumentParser(description="Print a table's rows with a prediction after each.")
    parser.add_argument("file")
    parser.add_argument("--kind", action="append", default=[], metavar="COLUMN=KIND")
    ways: dict[object, dict[str, Any]] = {
        int | None: {"type": int},
        bool | None: {"action": BooleanOptionalAction},
    }
    for each in fields(ReadOptions):
        if each.default is None:
            parser.add_argument(Option(each.name).as_flag(), **ways.get(each.type, {}))
        elif each.default == ():
            parser.add_argument(Option(each.name).as_flag(), action="append", default=[])
    return parser


def _one_line(message: str | Exception) -> str:
    return printable(spell(message, Option.as_flag))


class Standalone:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def _predict_table(self, data: Any, reading: dict[str, Any]) -> tuple[Table, Predictions]:
        inputs = self.predictor.inputs
        # Detecting another encoding takes a library, so it has to be named.
        reading = reading | {"encoding": reading.get("encoding") or "utf-8"}
        options = ReadOptions(**reading, formats={each.name: each.format for each in inputs})
        try:
            table = open_table(data, options)
        except ModuleNotFoundError:
            raise TabtrainError(_NEEDS_MORE) from None
        return table, finish(predict_table(self.predictor, table, np.arange(table.rows)))

    def _answer(
        self, data: Any, reading: dict[str, Any], choose: Callable[[Predictions], list[Any]]
    ) -> Any:
        if is_one_row(data):
            return choose(self.predictor.predict_rows([data]))[0]
        if hasattr(data, "items") or isinstance(data, str | os.PathLike):
            return choose(self._predict_table(data, reading)[1])
        return choose(self.predictor.predict_rows(list(data)))

    def predict(self, data: Any, **reading: Any) -> Any:
        return self._answer(data, reading, lambda found: self.predictor.answers(found).tolist())

    def probabilities(self, data: Any, **reading: Any) -> Any:
        def by_class(found: Predictions) -> list[dict[str, float]]:
            classes, probs = self.predictor.target.classes, found.class_probabilities().tolist()
            return [dict(zip(classes, row, strict=True)) for row in probs]

        return self._answer(data, reading, by_class)

    def ranges(self, data: Any, **reading: Any) -> Any:
        return self._answer(data, reading, lambda found: list(map(tuple, found.ranges().tolist())))

    def flags(self, data: Any, **reading: Any) -> Any:
        return self._answer(
            data, reading, lambda found: list(map(found.notes, range(len(found.values))))
        )

    def main(self) -> None:
        reading = vars(_parser().parse_args())
        reading["kinds"] = dict(each.rpartition("=")[::2] for each in reading.pop("kind"))
        if reading["separator"] in ("tab", "\\t"):
            reading["separator"] = "\t"
        try:
            table, found = self._predict_table(reading.pop("file"), reading)
        except TabtrainError as error:
            sys.exit(_one_line(error))
        sheet = predictions_sheet(self.predictor.target, table, found, ranges=False, flags=False)
        sys.stdout.buffer.writelines(piece for _, piece in separated_chunks(sheet, Dialect()))
        for note in (*without_questions(table.notes), *flag_summary(found, table)):
            print(_one_line(note), file=sys.stderr)
