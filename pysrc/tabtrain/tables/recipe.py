"""Everything that a user can choose about one training run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Literal, get_args

from tabtrain.core.activations import ACTIVATIONS
from tabtrain.core.arrays import choose, require_count, require_fraction
from tabtrain.errors import Option, TabtrainError, require_choice
from tabtrain.stats.splits import SplitKind
from tabtrain.stats.targets import Task
from tabtrain.tables.parsing.normalising import name_key
from tabtrain.tables.table import no_such_column

ModelName = Literal["auto", "linear", "trees", "network", "mean"]
_MOST_FOLDS = 20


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
    """Columns to use that would be left out."""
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
    folds: int | None = None
    """Cross-validate in this many folds, however large the table."""
    positive: str | None = None
    """Of two classes, the one that is looked for. None takes the rare one, or else the second."""
    threshold: float | None = None
    """The probability from which the positive class is chosen."""
    budget: float | None = None
    """In its place, the share of rows that may be flagged as positive, or from 1 up their count."""
    costs: Sequence[float] | None = None
    """In its place, the costs of a missed case and of a false alarm."""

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
        vars(self).update(tidy | self._tidy_folds() | self._tidy_threshold())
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

    def _tidy_folds(self) -> dict[str, object]:
        if self.folds is None:
            return {}
        if self.test_fraction is not None or self.network:
            raise TabtrainError(
                "Folds go with neither a test fraction nor a hand-set network. Remove them",
                Option("folds"),
                ".",
            )
        if require_count(self.folds, "folds", least=2) > _MOST_FOLDS:
            raise TabtrainError(f"There can be {_MOST_FOLDS} folds at most, not {self.folds}.")
        return {"folds": int(self.folds)}

    def _tidy_threshold(self) -> dict[str, object]:
        if sum(each is not None for each in (self.threshold, self.budget, self.costs)) > 1:
            raise TabtrainError("Give only one of a threshold, a budget and costs.")
        tidy: dict[str, object] = {}
        if self.positive is not None:
            tidy["positive"] = str(self.positive)
        if (threshold := self.threshold) is not None:
            if not (isinstance(threshold, Real) and 0 < threshold < 1):
                raise TabtrainError(
                    f"A threshold is a probability, between 0 and 1, not {threshold!r}."
                )
            tidy["threshold"] = float(threshold)
        if (budget := self.budget) is not None:
            if not (
                isinstance(budget, Real) and 0 < budget < 1e15 and (budget < 1 or not budget % 1)
            ):
                raise TabtrainError(
                    "A budget is a whole number of rows, or a share of them between 0 and 1, "
                    f"not {budget!r}."
                )
            tidy["budget"] = float(budget)
        if self.costs is not None:
            costs = tuple(self.costs) if isinstance(self.costs, Iterable) else ()
            usable = [float(e) for e in costs if isinstance(e, Real) and 0 < float(e) < 1e100]
            if not len(costs) == len(usable) == 2:
                raise TabtrainError(
                    "Expected two costs above 0, of a missed case and of a false alarm, "
                    f"but got {self.costs!r}."
                )
            tidy["costs"] = tuple(usable)
        return tidy

    @property
    def sets_threshold(self) -> bool:
        return any(each is not None for each in (self.threshold, self.budget, self.costs))

    @property
    def budget_count(self) -> int | None:
        return int(self.budget) if self.budget and self.budget >= 1 else None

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
