"""A trained model, as users hold it."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.files import MODEL_FILE, PathLike, write_file
from tabtrain.steps import Steps, finish, within
from tabtrain.tables.evaluation.coefficients import formula, term_intervals
from tabtrain.tables.evaluation.curves import Curve
from tabtrain.tables.evaluation.importance import Importance
from tabtrain.tables.evaluation.leaks.finding import Leak
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.sentences import score_sentence, split_sentence
from tabtrain.tables.evaluation.splits import Split
from tabtrain.tables.features.table_cells import predict_cells, read_cells
from tabtrain.tables.opening import open_table
from tabtrain.tables.predicting.inputs import Input, is_one_row
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.predicting.tasks import Task
from tabtrain.tables.reading import ReadOptions
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table


class Sentences(NamedTuple):
    """The parts of a headline. The last two may be empty."""

    score: str
    split: str
    leak: str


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
    split: Split = field(default_factory=Split)
    leak: Leak | None = None
    importances: tuple[Importance, ...] = ()
    """Largest first. Of a very wide table, only the columns that matter most."""
    curves: tuple[Curve, ...] = ()
    term_margins: Array | None = None
    """Half the 95% interval of a linear model's coefficients, and last of its intercept."""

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
    def sentences(self) -> Sentences:
        return Sentences(
            score_sentence(self.scores, self.predictor.target, self.split),
            split_sentence(self.scores, self.split),
            self.leak.sentence if self.leak else "",
        )

    @property
    def headline(self) -> str:
        """How good the model is, how that was measured, and any reason to doubt it."""
        return " ".join(filter(None, self.sentences))

    @property
    def importance(self) -> dict[str, float]:
        """By column, largest first: how much the RMSE or log loss rises when it is shuffled."""
        return {each.name: each.increase for each in self.importances}

    @property
    def intercept(self) -> Any:
        """A linear model's, in the table's own units. With three or more classes, by class."""
        return formula(self.predictor)[0]

    @property
    def coefficients(self) -> dict[str, Any]:
        """A linear model's, by column name. With three or more classes, each is by class."""
        return formula(self.predictor)[1]

    @property
    def coefficient_intervals(self) -> dict[str, Any]:
        """The ends of each coefficient's 95% interval. Empty if the rows could not tell."""
        return term_intervals(self.predictor, self.term_margins)[1]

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
        return (yield from within(predict_cells(self.predictor, cells, flags), 0.1, 1))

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
