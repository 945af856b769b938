"""A trained model, as users hold it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tabtrain.assumptions import Assumption, assumptions_in
from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError
from tabtrain.modelfile.savable import Savable
from tabtrain.parallel import limit_workers
from tabtrain.stats.splits import Split
from tabtrain.stats.targets import Classification, Regression, Task
from tabtrain.steps import Steps, finish, stage, staged
from tabtrain.tables.evaluating import Evaluation, evaluate_steps
from tabtrain.tables.evaluation.policies import Policies, policies_at_costs, policies_at_top
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.sentences import score_sentence, split_sentence
from tabtrain.tables.evaluation.tradeoff import (
    Tradeoff,
    choose_threshold,
    rescored,
    threshold_sentence,
    thresholded,
)
from tabtrain.tables.features.free_text import leading_words
from tabtrain.tables.inspection.coefficients import formula, term_intervals
from tabtrain.tables.inspection.leaks.finding import Leak
from tabtrain.tables.inspection.partial_dependence import PartialDependence
from tabtrain.tables.inspection.permutation_importance import Importance
from tabtrain.tables.inspection.profiles import Background, Profile
from tabtrain.tables.inspection.shapley import Why, explain_rows
from tabtrain.tables.opening import open_table
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.predicting.batches import predict_table
from tabtrain.tables.predicting.inputs import Input, is_one_row, read_rows
from tabtrain.tables.predicting.predictor import Predictions, Predictor
from tabtrain.tables.predicting.table_cells import read_cells
from tabtrain.tables.reading import ReadOptions
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import Table
from tabtrain.tables.verdict import PlainVerdict, own_verdict

_TOO_OLD = "This model's file is too old"


class Sentences(NamedTuple):
    """The parts of a headline. All but the first may be empty."""

    score: str
    split: str
    leak: str


@dataclass(frozen=True, eq=False, repr=False)
class Model(Savable):
    """Its methods take a path, a DataFrame, a dict of columns, a Table, a row as a dict,
    or a list of such rows.

    Keyword arguments say how to read a file, as in `train`, or limit the `workers`.
    """

    FILE_KIND = "table"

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
    curves: tuple[PartialDependence, ...] = ()
    term_margins: Array | None = None
    """Half the 95% interval of a linear model's coefficients, and last of its intercept."""
    positive: int = 1
    """Of two classes, the position of the one that is looked for."""
    tradeoff: Tradeoff | None = None
    """On the rows that a threshold is chosen from."""
    test_tradeoff: Tradeoff | None = None
    """On the test rows, if those are others."""
    linear_tradeoff: Tradeoff | None = None
    """The linear baseline's, on the test rows."""
    target_format: ColumnFormat | None = None
    profiles: tuple[Profile, ...] = ()
    """One for each input."""
    background: Background | None = None
    guesses: Mapping[str, Array] = field(default_factory=dict)
    """What each constant baseline predicts, having seen the training rows."""
    reading: tuple[Assumption, ...] = field(default=(), metadata={"stored": False})
    """Those of the notes that say how the table was read. They may quote its cells, so a model
    file leaves them out."""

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

    def read_from(self, table: Table) -> "Model":
        return replace(self, notes=(*table.assumptions, *self.notes), reading=table.assumptions)

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return assumptions_in(self.notes)

    @property
    def kind(self) -> str:
        """ "linear", "network", "mean", or an ensemble's members, such as "networks + trees"."""
        return " + ".join(member.name for member in self.predictor.members)

    @property
    def sentences(self) -> Sentences:
        score = score_sentence(self.scores, self.predictor.target, self.split)
        return Sentences(
            f"{score} {self.threshold_sentence}".rstrip(),
            split_sentence(self.scores, self.split, self.predictor.target.time_format),
            self.leak.sentence if self.leak else "",
        )

    @property
    def threshold_sentence(self) -> str:
        """What the threshold flags and finds. Empty without one."""
        if self.threshold is None:
            return ""
        label = f"{self.target} = {self.classes[self.positive]}"
        counts = self.scores.flagged_and_hits(self.positive) if self.scores else self._test_counts()
        return threshold_sentence(self.threshold, label, self.tested_tradeoff, counts)

    @property
    def tested_tradeoff(self) -> Tradeoff | None:
        return self.test_tradeoff or self.tradeoff

    def _test_counts(self) -> tuple[int, int]:
        """The test rows that are flagged, and the hits. No row's class helps to decide it."""
        if not (tested := self.tested_tradeoff):
            return 0, 0
        if self.recipe.costs and not self.test_tradeoff:
            return tested.leave_one_out(*self.recipe.costs)
        return tested.at(0.5 if self.threshold is None else self.threshold)

    @property
    def learned_from_test_rows(self) -> bool:
        """After the test. A hand-set network does not, nor did version 1, which kept no guesses."""
        return bool(self.guesses) and not self.recipe.network

    @property
    def _table_rows(self) -> int:
        """The rows that had a target."""
        apart = self.scores.rows if self.scores and not self.learned_from_test_rows else 0
        return self.training_rows + apart

    @property
    def budget_share(self) -> float:
        """The share of the rows that its budget allows, or 0 without one."""
        count = self.recipe.budget_count
        return count / self._table_rows if count else self.recipe.budget or 0.0

    @property
    def policies(self) -> Policies | None:
        """What the threshold finds and costs in the test, beside simpler ways to flag rows."""
        if self.threshold is None or not (self.scores and (tested := self.tested_tradeoff)):
            return None
        counts, linear = self._test_counts(), self.linear_tradeoff
        if self.recipe.costs:
            return policies_at_costs(tested, counts, linear, self.recipe.costs)
        rows = self._table_rows
        top = self.recipe.budget_count or round(counts[0] * rows / tested.rows)
        return policies_at_top(tested, top, linear, rows)

    @property
    def verdict(self) -> PlainVerdict:
        """Whether the model is useful, in plain words. `headline` has the statistics."""
        return own_verdict(self)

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
        labels = self.classes or ("lower", "higher")
        return {e.name: leading_words(e.vocabulary, labels) for e in self.inputs if e.vocabulary}

    @property
    def threshold(self) -> float | None:
        """The probability from which the positive class is chosen. None takes the likelier."""
        target = self.predictor.target
        if isinstance(target, Regression) or target.threshold is None:
            return None
        return target.threshold if self.positive else round(1 - target.threshold, 12)

    def with_threshold(
        self,
        threshold: float | None = None,
        *,
        budget: float | None = None,
        costs: Sequence[float] | None = None,
    ) -> "Model":
        """A copy that chooses the positive class from a probability up. Give one of the three.

        budget is the share of rows that may be flagged, or their count in a table as large as the
        one it was trained on. costs are those of a missed case and of a false alarm. With none of
        them, the copy takes the likelier class.
        """
        recipe = replace(self.recipe, threshold=threshold, budget=budget, costs=costs)
        target = self.predictor.target
        if not isinstance(target, Classification) or len(target.classes) != 2:
            raise TabtrainError("Only a model of two classes has a threshold.")
        chosen = choose_threshold(recipe, self.tradeoff, self._table_rows)
        predictor = replace(self.predictor, target=thresholded(target, self.positive, chosen))
        model = replace(self, predictor=predictor, recipe=recipe)
        if not self.scores:
            return model
        if (tested := self.tested_tradeoff) is None:
            raise TabtrainError(f"{_TOO_OLD} to take a threshold. Train it again.")
        scores = rescored(self.scores, tested, *model._test_counts())
        return replace(model, scores=replace(scores, is_thresholded=chosen is not None))

    def read_options(self, options: ReadOptions | None = None, target: bool = False) -> ReadOptions:
        """Options under which a new file's columns are read as the training table's were."""
        formats = {each.name: each.format for each in self.inputs}
        if target and self.target_format:
            formats[self.target] = self.target_format
        return replace(options or ReadOptions(), formats=formats)

    def _open(self, data: Any, reading: dict[str, Any], target: bool = False) -> Table:
        return open_table(data, self.read_options(ReadOptions(**reading), target))

    def predict_steps(self, table: Table) -> Steps[Predictions]:
        return predict_table(self.predictor, table, np.arange(table.rows))

    def predictions(self, data: Any, *, workers: int | None = None, **reading: Any) -> Predictions:
        """Values, ranges or probabilities, and flags, as arrays even for one row."""
        if is_one_row(data):
            return self.predictor.predict_rows([data])
        if isinstance(data, list) and all(map(is_one_row, data)):
            return self.predictor.predict_rows(data)
        with limit_workers(workers):
            return finish(self.predict_steps(self._open(data, reading)))

    def predict(self, data: Any, **reading: Any) -> Any:
        """An array of numbers or class labels, or a single one for one row."""
        values = self.predictor.answers(self.predictions(data, **reading))
        return values.tolist()[0] if is_one_row(data) else values

    def probabilities(self, data: Any, **reading: Any) -> Any:
        """An array with a column for each of `classes`, or a dict by class for one row."""
        probs = self.predictions(data, **reading).class_probabilities()
        if is_one_row(data):
            return dict(zip(self.classes, probs[0].tolist(), strict=True))
        return probs

    def ranges(self, data: Any, **reading: Any) -> Any:
        """An array of (low, high) that holds about nine in ten true values, or one pair."""
        ends = self.predictions(data, **reading).ranges()
        return tuple(ends[0].tolist()) if is_one_row(data) else ends

    @property
    def can_explain(self) -> bool:
        return self.background is not None

    def why_steps(self, cells: Array, towards: int | None = None) -> Steps[Why]:
        if self.background is None:
            raise TabtrainError(f"{_TOO_OLD} to explain a row. Train it again.")
        ranked = list(self.importance)
        return explain_rows(self.predictor, self.background.cells, cells, ranked, towards)

    @staged
    def why_table_steps(self, table: Table, towards: int | None = None) -> Steps[Why]:
        cells, _ = yield from read_cells(self.inputs, table, np.arange(table.rows))
        return (yield from stage("Explaining", 1, self.why_steps(cells, towards)))

    def why(self, data: Any, *, workers: int | None = None, **reading: Any) -> Why:
        """Each column's contribution to the prediction, or to its class's probability.

        They add up to it with the result's `base`. For several rows each is an array.
        """
        with limit_workers(workers):
            if is_one_row(data):
                return finish(self.why_steps(read_rows(self.inputs, [data])[0])).row(0)
            if isinstance(data, list) and all(map(is_one_row, data)):
                return finish(self.why_steps(read_rows(self.inputs, data)[0]))
            return finish(self.why_table_steps(self._open(data, reading)))

    def evaluate(self, data: Any, *, workers: int | None = None, **reading: Any) -> Evaluation:
        """Score the model on a table that has the answers, and find the inputs that shifted."""
        with limit_workers(workers):
            return finish(evaluate_steps(self, self._open(data, reading, target=True)))

    def __repr__(self) -> str:
        return f"<Model of {self.target!r} ({self.kind}). {self.headline}>"
