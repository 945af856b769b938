"""What the page shows of a model, and of a picture."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

import numpy as np

from tabtrain.engine.plots import confusion_grid
from tabtrain.pictures.backbone import load_backbone
from tabtrain.pictures.embedding import ImageEmbedding
from tabtrain.pictures.mobilenet import MobileNet
from tabtrain.pictures.model import UNFAMILIAR, PictureModel, Sorting
from tabtrain.pictures.training import TrainedHead
from tabtrain.protocol.panels import Grid, Prose
from tabtrain.routes.pictures import messages
from tabtrain.studio.engine.models import ModelResult, checksums, export_offers
from tabtrain.studio.labels import short_names
from tabtrain.studio.messages import Chapter, Figure, Paragraph, Report
from tabtrain.words import counted, some_of

Result = ModelResult[PictureModel]
_MOST_MISTAKES = 12  # of each kind, which is about what fits beside the confusion matrix


def _labels(names: Sequence[str], most: int = 20) -> list[str]:
    labels = short_names(names, most)
    return [labels[name] for name in names]


def from_model(model: PictureModel, data: bytes) -> Result:
    """A model's file tells only how many pictures of each class it was trained on."""
    title, offers = some_of(_labels(model.classes), 3), export_offers(model, "pictures")
    card = messages.PictureCard(title, "pictures", model.headline, data, offers)
    card.backbone = model.backbone_name
    counts = sorted(zip(model.classes, model.counts, strict=True))
    card.dependencies = checksums(counts=counts, backbone=model.backbone_name)
    result = Result(model, card, {"headline": Prose(model.headline)})
    if model.scores:
        names = _labels(model.classes, 16)
        result.panels["confusion"] = confusion_grid(np.array(model.scores.confusion), names)
    return result


def trained(head: TrainedHead, labelling: messages.Labelling) -> Result:
    model, shown = head.model, []
    names = _labels(model.classes)
    for mislabelled in (True, False):
        mistakes = [each for each in head.mistakes if each.looks_mislabelled == mislabelled]
        for each in mistakes[:_MOST_MISTAKES]:
            own, number = names[labelling.labels[each.picture]], labelling.pictures[each.picture]
            remark = f"In {own}, but {each.probability:.0%} {names[each.predicted]}"
            shown.append(messages.Misclassified(number, remark, mislabelled))
    result = from_model(model, model.to_bytes())
    result.panels["review"], result.card.from_file = messages.Review(shown), False
    result.depend_on(checksums(labelling=labelling))
    return result


def report(result: Result, staleness: str) -> Report:
    model, grid = result.model, result.panels.get("confusion")
    pairs = zip(model.classes, model.counts, strict=True)
    counts = ", ".join(f"{count:,} of {name}" for name, count in pairs)
    paragraphs = [
        Paragraph(f"Written on {date.today().isoformat()}. It learned from pictures: {counts}."),
        Paragraph(model.headline, "verdict"),
    ]
    if staleness:
        paragraphs.append(Paragraph(staleness, "warning"))
    figures = [Figure("Pictures that it never saw", grid)] if isinstance(grid, Grid) else []
    return Report("A model of pictures", [Chapter("", paragraphs, figures)])


def backbone_of(result: Result | None) -> str:
    return result.model.backbone_name if result else MobileNet.NAME


def predict(embedding: ImageEmbedding, result: Result | None) -> messages.Prediction:
    """Among the user's classes or, while there is no model, ImageNet's."""
    backbone, remark = load_backbone(backbone_of(result)), ""
    if result is None:
        assert isinstance(backbone, MobileNet)
        classes: Sequence[str] = backbone.names
        probabilities, heatmap = backbone.name_it(embedding)
    else:
        classes = result.model.classes
        head, features = result.model.head, embedding.features[None]
        probabilities = head.probabilities(features)[0]
        heatmap = backbone.heatmap(embedding, head.kernel[:, probabilities.argmax()])
        if head.is_unfamiliar(features)[0]:
            remark = f"This is {UNFAMILIAR}."
    top = np.argsort(-probabilities, kind="stable")[: messages.SHOWN_CLASSES].tolist()
    names = [classes[label] for label in top]
    pixels = (255 * heatmap).astype(np.uint8).tobytes()
    return messages.Prediction(_labels(names, 24), probabilities[top].tolist(), pixels, remark)


def sorting_summary(found: Sorting) -> str:
    tally = Counter(found.predictions)
    labels = short_names([*tally], 30)
    counts = [f"{count:,} {labels[name]}" for name, count in tally.most_common()]
    sentence = f"Sorted {counted(len(found.files), 'picture')}: {some_of(counts, 8)}."
    unfamiliar = int(found.unfamiliar.sum())
    return f"{sentence} Marked as “{UNFAMILIAR}”: {unfamiliar:,}." if unfamiliar else sentence
