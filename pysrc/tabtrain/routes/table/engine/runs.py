"""The latest runs, which can be compared and brought back."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from tabtrain.errors import TabtrainError
from tabtrain.routes.table.engine.results import Result
from tabtrain.routes.table.messages import MODELS, RunLine, RunTable
from tabtrain.tables.deciding.comparing import compare_runs
from tabtrain.tables.model import Model
from tabtrain.tables.recipe import Network, Recipe
from tabtrain.words import clipped, some_of

_MOST_RUNS = 12


def _summary(recipe: Recipe, of_another_target: bool) -> str:
    if isinstance(network := recipe.model, Network):
        parts = [f"Network {'-'.join(map(str, network.layers))} at rate {network.learning_rate:g}"]
    else:
        parts = [MODELS[network]]
    if of_another_target:
        parts.append(f"predicting {clipped(recipe.target, 30)}")
    for word, names in (("without", recipe.drop), ("with", recipe.keep)):
        if names:
            parts.append(f"{word} {some_of([clipped(name, 30) for name in names], 3)}")
    settings = {
        f"split by {clipped(recipe.split_by or '', 30)}": recipe.split_by,
        "random split": recipe.split_as == "random",
        f"{recipe.test_fraction or 0:.0%} held out": recipe.test_fraction is not None,
        "on a log scale": recipe.log_target,
        "own threshold": recipe.sets_threshold,
        f"seed {recipe.seed}": recipe.seed,
    }
    return ", ".join([*parts, *(words for words, applies in settings.items() if applies)])


def _details(result: Result) -> list[str]:
    """Everything that a run was made from, in words."""
    recipe, made = result.model.recipe, result.provenance
    assert made
    settings = vars(recipe) | vars(recipe.network or Network()) | made.reading.given()
    details = [f"on {made.file_name}"]
    details += [f"{name} as {kind}" for name, kind in made.reading.kinds.items()]
    for name, value in settings.items():
        if value is not None and name not in ("model", "kinds"):
            values = value if isinstance(value, list | tuple) else [value]
            details.append(f"{name.replace('_', ' ')} {' and '.join(map(str, values))}")
    return details


def _descriptions(results: Mapping[int, Result], target: str) -> dict[int, str]:
    """Runs with the same summary go on to the details in which they differ."""
    alike = defaultdict[str, dict[int, list[str]]](dict)
    for number, each in results.items():
        alike[_summary(each.model.recipe, each.model.target != target)][number] = _details(each)
    described = {}
    for summary, runs in alike.items():
        shared = set.intersection(*map(set, runs.values()))
        earlier = Counter[str]()
        for number, details in sorted(runs.items()):
            text = ", ".join([summary, *(each for each in details if each not in shared)])
            earlier[text] += 1  # only the file's content is left to differ
            version = f", version {earlier[text]} of the file" if earlier[text] > 1 else ""
            described[number] = text + version
    return described


class Runs:
    def __init__(self) -> None:
        self._results: dict[int, Result] = {}  # by number, the newest first
        self._shown: tuple[Model | None, RunTable] | None = None

    def add(self, result: Result) -> None:
        """A repeat takes the place of the run that it repeats."""
        number = max(self._results, default=0) + 1
        others = [pair for pair in self._results.items() if pair[1].card.data != result.card.data]
        self._results, self._shown = dict([(number, result), *others][:_MOST_RUNS]), None

    def find(self, number: int) -> Result:
        if number not in self._results:
            raise TabtrainError("That run is no longer kept. Train it again.")
        return self._results[number]

    def with_file(self, data: bytes) -> Result | None:
        """A run knows more of its model than the model's file does."""
        return next((each for each in self._results.values() if each.return_to(data)), None)

    def table(self, current: Result | None) -> RunTable | None:
        if not self._results:
            return None
        model = current.model if current else None
        if not self._shown or self._shown[0] is not model:
            self._shown = model, self._compared(current)
        return self._shown[1]

    def _compared(self, current: Result | None) -> RunTable:
        ordered = sorted(self._results.items(), key=lambda pair: pair[1] is not current)
        comparison = compare_runs({str(n): each.run for n, each in ordered if each.run})
        described = _descriptions(self._results, ordered[0][1].model.target)
        lines = [
            RunLine(number, described[number], comparison.cells(str(number)), each is current)
            for number, each in self._results.items()
        ]
        return RunTable(comparison.sentence, comparison.headings, lines)
