"""Everything that a user can choose about one training run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from tabtrain.core.activations import ACTIVATIONS
from tabtrain.core.arrays import choose, require_count, require_fraction
from tabtrain.errors import Option, TabtrainError
from tabtrain.tables.evaluation.splits import SplitKind
from tabtrain.tables.predicting.tasks import Task
from tabtrain.tables.reading.formats import require_choice
from tabtrain.tables.reading.values.words import name_key
from tabtrain.tables.table import no_such_column

ModelName = Literal["auto", "linear", "trees", "network", "mean"]


@dataclass(frozen=True)
class Network:
    """A plain stack of Dense layers, set by hand. With no layers it is a linear model."""

    layers: Sequence[int] = (64, 32)
    activation: str = "relu"
    initializer: str = "glorot_normal"
    optimizer: str = "adam"
    learning_rate: float = 0.003
    epochs: int | None = None
    """None lets the table's size choose, and keeps the epoch with the best validation loss."""
    batch_size: int | None = None
    """None is 32, or more for a large table."""
    loss: str = "mse"
    """For regression. Classes always use cross-entropy."""
    weight_decay: float = 0.0
    validation_split: float = 0.2
    dropout: float = 0.0
    cosine_decay: bool = False
    """Let the learning rate fall to zero over the run."""
    patience: int | None = None
    """Stop after this many epochs without a better validation loss, and go back to the best."""
    clip_inputs: bool = False
    """Treat a number beyond the training range as the nearest end of that range."""

    def __post_init__(self) -> None:
        layers = [self.layers] if isinstance(self.layers, int) else self.layers
        object.__setattr__(
            self, "layers", tuple(require_count(n, "a layer's size") for n in layers)
        )
        choose(ACTIVATIONS, self.activation, "activation")
        require_choice("loss", self.loss, ("mse", "mae", "huber"))
        require_fraction(self.validation_split, "validation_split")
        require_fraction(self.dropout, "dropout")
        for name, least in (("epochs", 0), ("batch_size", 1), ("patience", 0)):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, require_count(getattr(self, name), name, least))


@dataclass(frozen=True)
class Recipe:
    target: str
    model: ModelName | Network = "auto"
    task: Task | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    """Columns to use although they look like identifiers or names."""
    inputs: Sequence[str] | None = None
    """Exactly the columns to use, in place of the automatic choice."""
    ordinal: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a category column, its levels in order. It then counts as one number."""
    split_by: str | None = None
    split_as: SplitKind | None = None
    """Whether split_by holds times or groups. None judges by that column, or without one by the
    table's rows. "random" takes no column."""
    test_fraction: float | None = None
    """None cross-validates a small table, and holds out a fifth of a large one."""
    seed: int = 0
    log_target: bool = False
    """Learn ln(1 + target). Predictions and scores stay in the target's units."""

    def __post_init__(self) -> None:
        if not isinstance(self.model, Network):
            require_choice("model", self.model, get_args(ModelName))
        require_choice("task", self.task, (*get_args(Task), None))
        require_choice("kind of split", self.split_as, (*get_args(SplitKind), None))
        if self.test_fraction is not None:
            require_fraction(self.test_fraction, "the test fraction")
        tidy: dict[str, object] = {
            "target": str(self.target),
            "seed": require_count(self.seed, "the seed", least=0),
            "log_target": bool(self.log_target),
            "ordinal": {name: tuple(map(str, levels)) for name, levels in self.ordinal.items()},
        }
        for option in ("drop", "keep", "inputs"):
            if (names := getattr(self, option)) is not None:
                listed = [names] if isinstance(names, str) else names
                tidy[option] = tuple(dict.fromkeys(map(str, listed)))
        vars(self).update(tidy)
        if self.target in (*self.keep, *(self.inputs or ())):
            raise TabtrainError(f"The target {self.target!r} cannot also be an input. Remove it.")
        if self.split_as == "random" and self.split_by is not None:
            raise TabtrainError(
                "A random split takes no column. Remove it", Option("split_by"), "."
            )
        if self.split_as in ("time", "group") and self.split_by is None:
            raise TabtrainError(
                f"A split by {self.split_as} needs a column to split by. Name one",
                Option("split_by"),
                ".",
            )

    def spelled_as(self, names: Sequence[str]) -> "Recipe":
        """With each column named as the table has it, where only case or spacing differ."""
        exact, keys = set(names), [name_key(name) for name in names]

        def spelled(name: str) -> str:
            if name in exact:
                return name
            if keys.count(name_key(name)) != 1:
                raise no_such_column(name, names)
            return names[keys.index(name_key(name))]

        return replace(
            self,
            target=spelled(self.target),
            drop=[*map(spelled, self.drop)],
            keep=[*map(spelled, self.keep)],
            inputs=None if self.inputs is None else [*map(spelled, self.inputs)],
            ordinal={spelled(name): levels for name, levels in self.ordinal.items()},
            split_by=None if self.split_by is None else spelled(self.split_by),
        )

    @property
    def network(self) -> Network | None:
        if self.model == "network":
            return Network()
        return self.model if isinstance(self.model, Network) else None
