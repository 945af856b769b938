"""All that training leaves of a table, and that a model file keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tabtrain.assumptions import Assumption
from tabtrain.core.arrays import Array
from tabtrain.stats.splits import Split
from tabtrain.stats.targets import Task
from tabtrain.tables.evaluation.scores import Scores
from tabtrain.tables.evaluation.tradeoff import Tradeoff
from tabtrain.tables.inspection.leaks.finding import Leak
from tabtrain.tables.inspection.partial_dependence import PartialDependence
from tabtrain.tables.inspection.permutation_importance import Importance
from tabtrain.tables.inspection.profiles import Background, Profile
from tabtrain.tables.predicting.inputs import Input
from tabtrain.tables.predicting.predictor import Predictor
from tabtrain.tables.recipe import Recipe
from tabtrain.tables.table import ColumnFormat


@dataclass(frozen=True, eq=False, repr=False)
class ModelState:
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
