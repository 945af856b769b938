"""A model of pictures, as users hold it. It holds no picture, and not the backbone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tabtrain.core.arrays import Array
from tabtrain.files import PathLike
from tabtrain.modelfile.savable import Savable
from tabtrain.parallel import limit_workers
from tabtrain.pictures.backbone import BY_SHA256
from tabtrain.pictures.head import Head
from tabtrain.score_words import BASELINES, interval_clause, show_score
from tabtrain.stats.targets import Classification
from tabtrain.steps import Steps, finish
from tabtrain.words import clipped, some_of

UNFAMILIAR = "not like anything I was shown"


@dataclass(frozen=True)
class PictureScores:
    scenes: int
    interval: tuple[float, ...]
    """The ends of the accuracy's 95% interval."""
    confusion: tuple[tuple[int, ...], ...]
    """Counts by actual class, then by predicted class."""

    @property
    def pictures(self) -> int:
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        return sum(row[at] for at, row in enumerate(self.confusion)) / self.pictures

    @property
    def commonest(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return max(map(sum, self.confusion)) / self.pictures


@dataclass(frozen=True, eq=False)
class Sorting:
    files: Sequence[str]
    predictions: Sequence[str]
    probabilities: Array
    unfamiliar: Array
    skipped: Sequence[str] = ()
    """A sentence for each file that could not be read."""


@dataclass(frozen=True, eq=False, repr=False)
class PictureModel(Savable):
    FILE_KIND = "pictures"
    backbone: str
    """The SHA-256 of the pretrained weights."""
    target: Classification
    head: Head
    counts: tuple[int, ...]
    """Of the pictures that it learned from, by class."""
    scores: PictureScores | None
    unjudged: tuple[str, ...] = ()
    """The classes that had only one recording or scene."""
    notes: tuple[str, ...] = ()
    """The files that were skipped or look mislabelled. Their names are not saved."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.classes

    @property
    def backbone_name(self) -> str:
        return BY_SHA256[self.backbone].NAME

    @property
    def headline(self) -> str:
        scores, lacking = self.scores, some_of([f"“{clipped(n, 30)}”" for n in self.unjudged], 4)
        cause = (
            f"there is only one recording or scene of {lacking}, and its pictures are too alike "
            "to test on each other. Add another, in a different place or light."
        )
        if scores is None:
            return f"It cannot be judged yet: {cause}"
        tested = f"{scores.pictures:,} pictures it never saw"
        if scores.scenes < scores.pictures:
            tested += f", from {scores.scenes:,} separate scenes"
        spell = partial(show_score, "accuracy")
        sentence = (
            f"On {tested}, the model is right {spell(scores.accuracy)} of the time"
            f"{interval_clause(scores.interval, spell)}, against {spell(scores.commonest)} for "
            f"{BASELINES['commonest']}"
        )
        is_better = scores.interval[0] > scores.commonest
        sentence += "." if is_better else ": not clearly better than a guess."
        return f"{sentence} Not every class is in that score: {cause}" if lacking else sentence

    def sorting(
        self, files: Sequence[str], features: Array, skipped: Sequence[str] = ()
    ) -> Sorting:
        probs = self.head.probabilities(features)
        predictions = [self.classes[at] for at in self.target.decide(probs).tolist()]
        return Sorting(files, predictions, probs, self.head.is_unfamiliar(features), skipped)

    def sort_steps(self, source: PathLike) -> Steps[Sorting]:
        from tabtrain.pictures.folders import Pictures, read_features

        with Pictures(source) as pictures:
            read = yield from read_features(self.backbone_name, pictures, pictures.paths)
        return self.sorting(*read)

    def sort(self, source: PathLike, *, workers: int | None = None) -> Sorting:
        """Every picture in a folder and its subfolders, in a zip file, or in one file."""
        with limit_workers(workers):
            return finish(self.sort_steps(source))

    def predict(self, source: PathLike, *, workers: int | None = None) -> str | dict[str, str]:
        """The class of one picture, or of each file in a folder or a zip file."""
        found = self.sort(source, workers=workers)
        if Path(source).is_file() and list(found.files) == [Path(source).name]:
            return found.predictions[0]
        return dict(zip(found.files, found.predictions, strict=True))

    def __repr__(self) -> str:
        return f"A model of pictures: {some_of(self.classes, 10)}. {self.headline}"
