"""What the page shows of a model, and of a picture."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from tabtrain.engine.plots import confusion_grid
from tabtrain.pictures.backbone import Embedding, load_backbone
from tabtrain.pictures.model import UNFAMILIAR, PictureModel
from tabtrain.pictures.training import Taught
from tabtrain.protocol.panels import Grid, Panel, Prose
from tabtrain.routes.pictures.messages import SHOWN_CLASSES, Doubt, Guess, Labelling, Review
from tabtrain.studio.engine.models import export_offers
from tabtrain.studio.messages import Chapter, Figure, ModelCard, Paragraph, Report
from tabtrain.words import clipped, some_of

_MOST_DOUBTS = 12  # of each kind


@dataclass(frozen=True, eq=False)
class Result:
    model: PictureModel
    panels: dict[str, Panel]
    labelling: Labelling | None = None
    """What it was trained on, unless it came from a file."""

    def report(self, is_outdated: bool) -> Report:
        pairs = zip(self.model.classes, self.model.counts, strict=True)
        counts = ", ".join(f"{count:,} of {name}" for name, count in pairs)
        paragraphs = [
            Paragraph(
                f"Written on {date.today().isoformat()}. It learned from pictures: {counts}."
            ),
            Paragraph(self.model.headline, "verdict"),
        ]
        if is_outdated:
            paragraphs.append(
                Paragraph("The classes have changed since it was trained.", "warning")
            )
        grid = self.panels.get("confusion")
        figures = [Figure("Pictures that it never saw", grid)] if isinstance(grid, Grid) else []
        return Report("A model of pictures", [Chapter("", paragraphs, figures)])


def _panels(model: PictureModel, data: bytes, from_file: bool) -> dict[str, Panel]:
    name = some_of([clipped(each, 20) for each in model.classes], 3)
    offers = export_offers(model, "pictures")
    panels: dict[str, Panel] = {
        "model": ModelCard(name, "pictures", model.headline, data, offers, from_file),
        "headline": Prose(model.headline),
    }
    if model.scores:
        names = [clipped(each, 16) for each in model.classes]
        panels["confusion"] = confusion_grid(np.array(model.scores.confusion), names)
    return panels


def opened_result(model: PictureModel, data: bytes) -> Result:
    return Result(model, _panels(model, data, from_file=True))


def trained_result(taught: Taught, labelling: Labelling) -> Result:
    model, doubts = taught.model, []
    for mislabelled in (True, False):
        mistakes = [each for each in taught.mistakes if each.looks_mislabelled == mislabelled]
        for each in mistakes[:_MOST_DOUBTS]:
            own, taken = (
                clipped(model.classes[at], 20)
                for at in (labelling.labels[each.picture], each.predicted)
            )
            remark = f"In {own}, but {each.chance:.0%} {taken}"
            doubts.append(Doubt(labelling.pictures[each.picture], remark, mislabelled))
    panels = _panels(model, model.to_bytes(), from_file=False)
    return Result(model, panels | {"review": Review(doubts)}, labelling)


def guess(embedding: Embedding, result: Result | None) -> Guess:
    backbone, remark = load_backbone(), ""
    if result is None:
        names, chances = backbone.names, backbone.imagenet_probabilities(embedding)
        evidence = backbone.imagenet_heatmap(embedding, int(chances.argmax()))
    else:
        head, features = result.model.head, embedding.features[None]
        names, chances = list(result.model.classes), head.probabilities(features)[0]
        evidence = backbone.heatmap(embedding, head.kernel[:, chances.argmax()])
        if head.is_unfamiliar(features)[0]:
            remark = f"This is {UNFAMILIAR}."
    likeliest = np.argsort(-chances, kind="stable")[:SHOWN_CLASSES].tolist()
    heat = (255 * evidence).astype(np.uint8).tobytes()
    return Guess([names[at] for at in likeliest], chances[likeliest].tolist(), heat, remark)
