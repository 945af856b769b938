"""The user's own pictures, through the same training as on the command line."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine.experiment import panel
from tabtrain.errors import TabtrainError
from tabtrain.picture_limits import check_count
from tabtrain.pictures.archive import Archive, check_archive_size
from tabtrain.pictures.backbone import BACKBONES
from tabtrain.pictures.layout import is_system_file, placements_of
from tabtrain.pictures.model import PictureModel
from tabtrain.pictures.training import train_head
from tabtrain.protocol.messages import Readouts, Request, RunState
from tabtrain.protocol.panels import Code, Panel, Prose
from tabtrain.resources import DEFAULT_BACKBONE
from tabtrain.routes.pictures import messages as asked
from tabtrain.routes.pictures.engine import embedding, results
from tabtrain.routes.pictures.messages import PROJECT_FILE, ListedFile, PicturesSetup
from tabtrain.steps import Steps
from tabtrain.studio.engine.models import ModelStudio, check_model_size, checksums
from tabtrain.studio.messages import Dependencies, EndTransfer, Export, Report

_UNZIPPED_AT_ONCE = 2**22  # bytes, so that no answer stalls the page
_CODE = """import tabtrain as tt

# "Save the pictures" makes this file. A folder with a subfolder per class works too.
model = tt.train("{file}"{options})
print(model.headline)
model.save("pictures.tabtrain")"""


class PicturesStudio(ModelStudio[PicturesSetup, results.Result]):
    KIND = "pictures"
    SIZE_CHECKS = {  # noqa: RUF012
        "classes": check_archive_size,
        "sort": check_archive_size,
        "model": check_model_size,
    }

    def __init__(self, setup: PicturesSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        # By backbone, and then by number.
        self._features: dict[str, dict[int, Array]] = memory.setdefault(
            "features", defaultdict(dict)
        )
        self._archives: dict[str, Archive] = memory.setdefault("archives", {})  # by topic

    def _features_of(self, backbone: str, numbers: Sequence[int]) -> Array:
        known = self._features[backbone]
        if not known.keys() >= set(numbers):
            raise TabtrainError("The network changed while the pictures were read. Try it again.")
        return np.array([known[number] for number in numbers], np.float32)

    def steps(self) -> Iterator[bool]:
        labelling = self.setup.labelling
        if len(labelling.classes) < 2:
            raise TabtrainError("Give at least two classes some pictures first.")
        features = self._features_of(self.setup.backbone, labelling.pictures)
        labels, recordings = np.array(labelling.labels), np.array(labelling.recordings)
        work = train_head(
            BACKBONES[self.setup.backbone], features, labels, recordings, labelling.classes
        )
        self.use(results.trained((yield from self.with_progress(work)), labelling))

    def opened(self, model: PictureModel, data: bytes) -> results.Result:
        return results.from_model(model, data)

    def dependencies(self) -> Dependencies:
        return self._dependencies

    @cached_property
    def _dependencies(self) -> Dependencies:
        """With no pictures here, there is nothing to compare a model's file with."""
        labelling = self.setup.labelling
        counts = sorted(Counter(labelling.classes[label] for label in labelling.labels).items())
        return checksums(labelling=labelling) | (
            checksums(counts=counts, backbone=self.setup.backbone) if counts else {}
        )

    def next_step(self, state: RunState) -> str:
        if state != "idle":
            return "Finished."
        if self.result and not self.changed_dependencies():
            return ""
        ready = len(self.setup.labelling.classes) > 1
        return "Ready. Press Train." if ready else "Give two or more classes some pictures."

    def readouts(self) -> Readouts:
        scores = self.result and self.result.model.scores
        return {"accuracy": scores.accuracy} if scores else {}

    @panel("code")
    def code(self) -> Code:
        backbone = self.setup.backbone
        options = "" if backbone == DEFAULT_BACKBONE else f', backbone="{backbone}"'
        return Code(_CODE.format(file=PROJECT_FILE, options=options))

    def _staleness(self) -> str:
        changed = self.changed_dependencies()
        what = "The network has" if changed == ["backbone"] else "The classes have"
        return f"{what} changed since this model was trained." if changed else ""

    @panel("stale")
    def stale_warning(self) -> Prose | None:
        return Prose(f"{text} Train it again.") if (text := self._staleness()) else None

    @panel("headline", "confusion", "review", "sketch")
    def result_panel(self, name: str) -> Panel | None:
        return self.result.panels.get(name) if self.result else None

    def report(self) -> Report:
        return results.report(self.finished(), self._staleness())

    def answer(self, request: Request[Any]) -> object:
        match request:
            case asked.Classify(pixels):
                found = embedding.fetched(results.backbone_of(self.result)).embed(
                    embedding.rgb_of(pixels)
                )
                return results.predict(found, self.result)
            case asked.Embed():
                return self._embed_all(request)
            case asked.Forget(numbers):
                for known, number in product(self._features.values(), numbers):
                    known.pop(number, None)
                return None
            case asked.ListFiles():
                return self._list(request)
            case asked.Unzip():
                return self._unzip(request)
            case asked.OfferSorting():
                return self._offer_sorting(request)
            case Export():
                embedding.fetched(self.finished().model.backbone_name)
            case EndTransfer(topic):
                self._archives.pop(topic, None)
        return super().answer(request)

    def _embed_all(self, request: asked.Embed) -> Steps[None]:
        numbers, pixels = zip(*request.pictures, strict=True)
        features = yield from embedding.embedder(request.backbone).features(
            embedding.rgb_of, pixels
        )
        self._features[request.backbone].update(
            zip(numbers, map(np.asarray, features), strict=True)
        )

    def _list(self, request: asked.ListFiles) -> tuple[list[ListedFile], list[str]]:
        if request.paths is None:
            content = self.transfers.upload(request.topic).content()
            archive = self._archives[request.topic] = Archive(io.BytesIO(content))
            paths, names = archive.paths, archive.class_names()
        else:
            paths, names = sorted(path for path in request.paths if not is_system_file(path)), {}
            check_count(len(paths))
        embedding.embedder(request.backbone).expect(len(paths), embedding.__name__)
        files = [ListedFile(path, *each) for path, each in placements_of(paths, names).items()]
        return files, [*names.values()]

    def _unzip(self, request: asked.Unzip) -> dict[str, bytes | str]:
        found: dict[str, bytes | str] = {}
        for path in request.paths:
            try:
                found[path] = self._archives[request.topic].read(path)
            except TabtrainError as error:
                found[path] = str(error)
            if sum(map(len, found.values())) > _UNZIPPED_AT_ONCE:
                break
        return found

    def _offer_sorting(self, request: asked.OfferSorting) -> str:
        from tabtrain.exports.sortings import sorting_sheet
        from tabtrain.tables.writing.saving import file_chunks

        model, (numbers, paths) = self.finished().model, zip(*request.pictures, strict=True)
        found = model.sorting(paths, self._features_of(model.backbone_name, numbers))
        chunks = file_chunks(sorting_sheet(found, model.classes), ".csv")
        self.transfers.offer(request.topic, chunks)
        return results.sorting_summary(found)


EXPERIMENT = PicturesStudio
