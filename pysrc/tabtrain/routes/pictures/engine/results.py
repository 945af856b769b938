"""What the page shows of a model, and of a picture."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from os.path import commonprefix

import numpy as np

from tabtrain.engine.plots import confusion_grid
from tabtrain.pictures.backbone import ImageEmbedding, load_backbone
from tabtrain.pictures.model import UNFAMILIAR, PictureModel, Sorting
from tabtrain.pictures.training import TrainedHead
from tabtrain.protocol.panels import Grid, Prose
from tabtrain.routes.pictures import messages
from tabtrain.studio.engine.models import ModelResult, export_offers
from tabtrain.studio.messages import Chapter, Figure, ModelCard, Paragraph, Report
from tabtrain.words import clipped, counted, some_of

Result = ModelResult[PictureModel]
_MOST_MISTAKES = 12  # of each kind, which is about what fits beside the confusion matrix


def _short(name: str, names: Sequence[str], most: int = 20) -> str:
    """Clipped, but where another name starts alike, so as to keep the part that differs."""
    prefixes = (commonprefix([name, other]) for other in names if other != name)  # noqa: RUF071
    alike = max(map(len, prefixes), default=0)
    if len(name) > most and alike > most // 2:
        name = f"{name[:4]}…{name[max(name.rfind(' ', 0, alike) + 1, alike - 3) :]}"
    return clipped(name, most)


def from_model(model: PictureModel, data: bytes, from_file: bool = True) -> Result:
    """A model's file tells only how many pictures of each class it was trained on."""
    classes, offers = model.classes, export_offers(model, "pictures")
    title = some_of([_short(name, classes) for name in classes], 3)
    card = ModelCard(title, "pictures", model.headline, data, offers, from_file)
    counts = dict(zip(classes, model.counts, strict=True))
    result = Result(
        model, card, {"headline": Prose(model.headline)}, dependencies={"counts": counts}
    )
    if model.scores:
        names = [_short(name, classes, 16) for name in classes]
        result.panels["confusion"] = confusion_grid(np.array(model.scores.confusion), names)
    return result


def trained(taught: TrainedHead, labelling: messages.Labelling) -> Result:
    model, shown = taught.model, []
    names = [_short(name, model.classes) for name in model.classes]
    for mislabelled in (True, False):
        mistakes = [each for each in taught.mistakes if each.looks_mislabelled == mislabelled]
        for each in mistakes[:_MOST_MISTAKES]:
            own, number = names[labelling.labels[each.picture]], labelling.pictures[each.picture]
            remark = f"In {own}, but {each.probability:.0%} {names[each.predicted]}"
            shown.append(messages.Misclassified(number, remark, mislabelled))
    result = from_model(model, model.to_bytes(), from_file=False)
    result.panels["review"], result.dependencies = messages.Review(shown), {"labelling": labelling}
    return result


def report(result: Result, is_stale: bool) -> Report:
    model, grid = result.model, result.panels.get("confusion")
    pairs = zip(model.classes, model.counts, strict=True)
    counts = ", ".join(f"{count:,} of {name}" for name, count in pairs)
    paragraphs = [
        Paragraph(f"Written on {date.today().isoformat()}. It learned from pictures: {counts}."),
        Paragraph(model.headline, "verdict"),
    ]
    if is_stale:
        paragraphs.append(Paragraph("The classes have changed since it was trained.", "warning"))
    figures = [Figure("Pictures that it never saw", grid)] if isinstance(grid, Grid) else []
    return Report("A model of pictures", [Chapter("", paragraphs, figures)])


def predict(embedding: ImageEmbedding, result: Result | None) -> messages.Prediction:
    """Among the user's classes or, while there is no model, ImageNet's."""
    backbone, remark = load_backbone(), ""
    if result is None:
        probabilities = backbone.imagenet_probabilities(embedding)
        heatmap = backbone.imagenet_heatmap(embedding, int(probabilities.argmax()))
    else:
        head, features = result.model.head, embedding.features[None]
        probabilities = head.probabilities(features)[0]
        heatmap = backbone.heatmap(embedding, head.kernel[:, probabilities.argmax()])
        if head.is_unfamiliar(features)[0]:
            remark = f"This is {UNFAMILIAR}."
    top = np.argsort(-probabilities, kind="stable")[: messages.SHOWN_CLASSES].tolist()
    names = [(result.model.classes if result else backbone.names)[label] for label in top]
    names = [_short(name, names, 24) for name in names]
    pixels = (255 * heatmap).astype(np.uint8).tobytes()
    return messages.Prediction(names, probabilities[top].tolist(), pixels, remark)


def sorting_summary(found: Sorting) -> str:
    tally = Counter(found.predictions)
    counts = [f"{count:,} {_short(name, [*tally], 30)}" for name, count in tally.most_common()]
    sentence = f"Sorted {counted(len(found.files), 'picture')}: {some_of(counts, 8)}."
    unfamiliar = int(found.unfamiliar.sum())
    return f"{sentence} Marked as “{UNFAMILIAR}”: {unfamiliar:,}." if unfamiliar else sentence
