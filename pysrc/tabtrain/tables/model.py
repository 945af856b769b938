"""A trained model, as users hold it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabtrain.files import MODEL_FILE, PathLike, write_file
from tabtrain.steps import Steps, finish, within
from tabtrain.tables.evaluation.scores import Scores, headline
from tabtrain.tables.features.table_cells import compute_outputs, read_cells
from tabtrain.tables.opening import open_table
from tabtrain.tables.predicting.inputs import Input, is_one_row
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.predicting.tasks import Task
from tabtrain.tables.reading import ReadOptions
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Its methods take a path, a DataFrame, a dict of columns, a Table, a row as a dict,
    or a list of such rows.

    Keyword arguments say how to read a file, as in `train`.
    """

    predictor: Predictor
    recipe: Recipe
    training_rows: int
    scores: Scores | None
    """None if no rows were held out."""
    notes: tuple[str, ...]

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.predictor.inputs

    @property
    def target(self) -> str:
        return self.predictor.target.name

    @property
    def task(self) -> Task:
        return self.predictor.target.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.predictor.target.classes

    @property
    def kind(self) -> str:
        """ "linear", "network", "mean", or the parts of a blend, such as "networks + trees"."""
        return " + ".join(part.name for part in self.predictor.parts)

    @property
    def headline(self) -> str:
        """One sentence on how good the model is."""
        return headline(self.scores, self.predictor.target)

    @property
    def intercept(self) -> Any:
        """A linear model's, in the table's own units. With three or more classes, by class."""
        from tabtrain.tables.evaluation.coefficients import formula

        return formula(self.predictor)[0]

    @property
    def coefficients(self) -> dict[str, Any]:
        """A linear model's, by column name. With three or more classes, each is by class."""
        from tabtrain.tables.evaluation.coefficients import formula

        return formula(self.predictor)[1]

    @property
    def words(self) -> dict[str, dict[str, list[str]]]:
        """For each free-text input, the words that point most to each class, or to "lower" and
        "higher" numbers."""
        from tabtrain.tables.features.free_text import leading_words

        labels = self.classes or ("lower", "higher")
        return {e.name: leading_words(e.vocabulary, labels) for e in self.inputs if e.vocabulary}

    def read_options(self, options: ReadOptions | None = None) -> ReadOptions:
        """Options under which a new file's columns are read as the training table's were."""
        formats = {each.name: each.format for each in self.inputs}
        return replace(options or ReadOptions(), formats=formats)

    def predict_steps(self, table: Table) -> Steps[Predictions]:
        reading = read_cells(self.inputs, table, np.arange(table.rows))
        cells, flags = yield from within(reading, 0, 0.1)
        outputs = yield from within(compute_outputs(self.predictor, cells), 0.1, 1)
        return self.predictor.conclude(outputs, flags, cells)

    def predictions(self, data: Any, **reading: Any) -> Predictions:
        """Values, ranges or probabilities, and flags, as arrays even for one row."""
        if is_one_row(data):
            return self.predictor.predict_rows([data])
        if isinstance(data, list) and all(map(is_one_row, data)):
            return self.predictor.predict_rows(data)
        table = open_table(data, self.read_options(ReadOptions(**reading)))
        return finish(self.predict_steps(table))

    def predict(self, data: Any, **reading: Any) -> Any:
        """An array of numbers or class labels, or a single one for one row."""
        values = self.predictor.answers(self.predictions(data, **reading))
        return values.tolist()[0] if is_one_row(data) else values

    def probabilities(self, data: Any, **reading: Any) -> Any:
        """An array with a column for each of `classes`, or a dict by class for one row."""
        chances = self.predictions(data, **reading).chances()
        if is_one_row(data):
            return dict(zip(self.classes, chances[0].tolist(), strict=True))
        return chances

    def ranges(self, data: Any, **reading: Any) -> Any:
        """An array of (low, high) that holds about nine in ten true values, or one pair."""
        ends = self.predictions(data, **reading).ranges()
        return tuple(ends[0].tolist()) if is_one_row(data) else ends

    def to_bytes(self) -> bytes:
        from tabtrain.modelfile.envelope import to_bytes

        return to_bytes(self, "table")

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Without `force`, no file is replaced but another model."""
        write_file(path, [self.to_bytes()], MODEL_FILE, force=force)

    def export(self, to: str, path: PathLike, *, force: bool = False) -> None:
        """Write the model for use without Tabtrain, as `tabtrain export` does."""
        from tabtrain.exports.registry import find_export

        find_export(to).save(self, path, force=force)

    def __repr__(self) -> str:
        return f"<Model of {self.target!r} ({self.kind}). {self.headline}>"
