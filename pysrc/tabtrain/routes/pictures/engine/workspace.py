"""The features, the model and the files in transit, which outlive every change to the classes."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.engine import assets
from tabtrain.errors import TabtrainError
from tabtrain.parallel import parallel_map, warm_up
from tabtrain.picture_limits import SIDE, check_count
from tabtrain.pictures.archive import Archive, check_archive_size
from tabtrain.pictures.backbone import EMBED_NANOSECONDS, Embedding, load_backbone
from tabtrain.pictures.layout import is_system_file, placements_of
from tabtrain.pictures.model import UNFAMILIAR, PictureModel
from tabtrain.resources import BACKBONE_PACK
from tabtrain.routes.pictures.messages import Arrange, Placed, Remember, SortPictures, Unzip
from tabtrain.steps import Steps
from tabtrain.studio.engine.models import check_model_size
from tabtrain.studio.engine.transfers import Transfers
from tabtrain.studio.messages import EndTransfer, Transfer
from tabtrain.words import clipped, counted, some_of

if TYPE_CHECKING:
    from tabtrain.routes.pictures.engine.results import Result

_UNZIPPED_AT_ONCE = 2**22  # bytes


def look_at(pixels: bytes) -> Embedding:
    return load_backbone().embed(np.frombuffer(pixels, np.uint8).reshape(SIDE, SIDE, 4)[:, :, :3])


def _features_of(pixels: bytes) -> Steps[Array]:
    yield from ()
    assets.load_now(BACKBONE_PACK)
    return look_at(pixels).features


def _features_of_all(pictures: Sequence[bytes]) -> Steps[list[Array]]:
    return parallel_map(_features_of, pictures, len(pictures) * EMBED_NANOSECONDS)


class Workspace:
    def __init__(self) -> None:
        self.features: dict[int, Array] = {}
        self.result: Result | None = None
        self.archives: dict[str, Archive] = {}  # by topic
        self.transfers = Transfers(
            {"classes": check_archive_size, "sort": check_archive_size, "model": check_model_size}
        )
        self._sorting: list[tuple[str, Array]] = []

    def transfer(self, request: Transfer) -> Steps[bytes] | None:
        if isinstance(request, EndTransfer):
            self.archives.pop(request.topic, None)
        return self.transfers.answer(request)

    def arrange(self, request: Arrange) -> list[Placed]:
        if request.paths is None:
            content = self.transfers.upload(request.topic).content()
            archive = self.archives[request.topic] = Archive(io.BytesIO(content))
            paths = archive.paths
        else:
            paths = sorted(path for path in request.paths if not is_system_file(path))
            check_count(len(paths))
        warm_up(len(paths) * EMBED_NANOSECONDS, __name__, items=len(paths))
        return [
            Placed(path, *place) for path, place in zip(paths, placements_of(paths), strict=True)
        ]

    def unzip(self, request: Unzip) -> dict[str, bytes | str]:
        found: dict[str, bytes | str] = {}
        for path in request.paths:
            try:
                found[path] = self.archives[request.topic].read(path)
            except TabtrainError as error:
                found[path] = str(error)
            if sum(map(len, found.values())) > _UNZIPPED_AT_ONCE:
                break
        return found

    def remember(self, request: Remember) -> Steps[None]:
        numbers, pixels = zip(*request.pictures, strict=True)
        self.features.update(zip(numbers, (yield from _features_of_all(pixels)), strict=True))

    def add_to_sorting(self, request: SortPictures) -> Steps[None]:
        places, paths, pixels = zip(*request.pictures, strict=True)
        self._sorting[places[0] :] = zip(paths, (yield from _features_of_all(pixels)), strict=True)

    def offer_sorting(self, topic: str, model: PictureModel) -> str:
        from tabtrain.exports.sheets.saving import file_chunks
        from tabtrain.exports.sortings import sorting_sheet

        paths, features = zip(*self._sorting, strict=True)
        found = model.sorting(paths, np.array(features))
        self.transfers.offer(topic, file_chunks(sorting_sheet(found, model.classes), ".csv"))
        counts = [
            f"{n:,} {clipped(name, 30)}" for name, n in Counter(found.predictions).most_common()
        ]
        sentence = f"Sorted {counted(len(paths), 'picture')}: {some_of(counts, 8)}."
        strange = int(found.unfamiliar.sum())
        return f"{sentence} Marked as “{UNFAMILIAR}”: {strange:,}." if strange else sentence
