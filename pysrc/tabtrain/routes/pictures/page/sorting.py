"""A folder in, and a CSV file of classes out."""

from collections.abc import Sequence

from tabtrain.errors import TabtrainError
from tabtrain.routes.pictures.messages import Forget, OfferSorting
from tabtrain.routes.pictures.page.backbone import BackboneDownload
from tabtrain.routes.pictures.page.intake import Files, Intake, Picture
from tabtrain.studio.page.current import ModelSection


def _within_folder(files: Files) -> Files:
    """Paths from inside the one folder that was chosen, as the command line gives them."""
    tops = {path.partition("/")[:2] for path in files}
    if len(tops) > 1 or not all(slash for _, slash in tops):
        return files
    return {path.partition("/")[2]: file for path, file in files.items()}


class Sorter(ModelSection):
    PART = "sort"

    def take(self, files: Files) -> None:
        self.start(self._sort(_within_folder(files)), "Sorting…")

    async def _sort(self, files: Files) -> None:
        download = self.view.widget(BackboneDownload)
        await download.ensure(backbone := download.in_use)
        pictures: list[tuple[int, str]] = []

        async def keep(batch: Sequence[Picture]) -> None:
            pictures.extend((each.number, each.entry.path) for each in batch)

        intake = Intake(self, backbone, keep)
        try:
            await intake.read(files)
            if not pictures:
                raise TabtrainError(f"There is no picture to sort. {intake.problems}")
            async with self.transfer():
                summary = await self.bench.request(OfferSorting(pictures))
                await self.save_offer("sorted_pictures.csv")
        finally:
            self.bench.ask(Forget([number for number, _ in pictures]))
        self.say(summary, intake.problems)
