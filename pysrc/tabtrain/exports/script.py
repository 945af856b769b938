"""The face of the exported Python script."""

import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.tables.predicting.inputs import is_one_row, match_names
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.predicting.spelling import as_text, csv_lines

_READS = (
    "This script reads only UTF-8 text with commas, semicolons or tabs, whose first line is the "
    "header. For a workbook or any other file, save it so, or use `tabtrain predict`."
)


class Standalone:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def _answer(self, data: Any, choose: Callable[[Predictions], list[Any]]) -> Any:
        if is_one_row(data):
            return choose(self.predictor.predict_rows([data]))[0]
        if hasattr(data, "items"):
            names, columns = zip(*data.items(), strict=True)
            data = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        return choose(self.predictor.predict_rows(list(data)))

    def predict(self, data: Any) -> Any:
        return self._answer(data, lambda found: self.predictor.answers(found).tolist())

    def probabilities(self, data: Any) -> Any:
        def by_class(found: Predictions) -> list[dict[str, float]]:
            classes = self.predictor.target.classes
            return [dict(zip(classes, row, strict=True)) for row in found.chances().tolist()]

        return self._answer(data, by_class)

    def ranges(self, data: Any) -> Any:
        return self._answer(data, lambda found: list(map(tuple, found.ranges().tolist())))

    def flags(self, data: Any) -> Any:
        return self._answer(data, lambda found: list(map(found.notes, range(len(found.values)))))

    def main(self) -> None:
        """Print a CSV file's rows with a prediction after each."""
        if len(sys.argv) != 2:
            sys.exit(f"usage: python {sys.argv[0]} ROWS.csv")
        try:
            with Path(sys.argv[1]).open(encoding="utf-8-sig", newline="") as file:
                header = file.readline()
                file.seek(0)
                reader = csv.DictReader(file, restval="", delimiter=max(",;\t", key=header.count))
                names = list(reader.fieldnames or ())
                rows = [{name: row[name] for name in names} for row in reader]
            match_names(self.predictor.inputs, names)
            values = self.predictor.predict_rows(rows).values
        except OSError as error:
            sys.exit(f"Cannot read {sys.argv[1]}: {error.strerror}.")
        except (UnicodeError, csv.Error):
            sys.exit(f"Cannot read {sys.argv[1]}. {_READS}")
        except TabtrainError as error:
            sys.exit(f"Cannot predict from {sys.argv[1]}: {error} {_READS}")
        answers = self.predictor.target.spell(values)
        lines = [[*row.values(), answer] for row, answer in zip(rows, answers, strict=True)]
        text = csv_lines([*map(as_text, line)] for line in [[*names, "prediction"], *lines])
        sys.stdout.buffer.write(text.encode())
