"""A folder in, and a CSV file of classes out."""

from contextlib import aclosing

from tabtrain.errors import TabtrainError
from tabtrain.routes.pictures.messages import OfferSorting, SortPictures
from tabtrain.routes.pictures.page.backbone import Backbone
from tabtrain.routes.pictures.page.batches import Batches
from tabtrain.routes.pictures.page.intake import Files, Intake
from tabtrain.routes.pictures.page.squares import pixels_of
from tabtrain.studio.page.section import Section


def _within_folder(files: Files) -> Files:
    """Paths from inside the one folder that was chosen, as the command line gives them."""
    tops = {path.partition("/")[:2] for path in files}
    if len(tops) > 1 or not all(slash for _, slash in tops):
        return files
    return {path.partition("/")[2]: file for path, file in files.items()}


class Sorter(Section):
    PART = "sort"

    def take(self, files: Files) -> None:
        self.start(self._sort(_within_folder(files)), "Sorting…")

    def model_replaced(self, copy: object) -> None:
        if not self.busy:
            self.say()

    async def _sort(self, files: Files) -> None:
        await self.view.widget(Backbone).ensure()
        intake, done = Intake(self), 0
        batches = Batches[tuple[int, str, bytes]](
            lambda some: self.bench.request(SortPictures(some))
        )
        async with batches, aclosing(intake.squares(files)) as squares:
            async for place, square in squares:
                await batches.put((done, place.path, pixels_of(square)))
                done += 1
        if not done:
            raise TabtrainError(f"There is no picture to sort. {intake.problems}")
        async with self.transfer():
            summary = await self.bench.request(OfferSorting())
            await self.save_offer("sorted_pictures.csv")
        self.say(summary, intake.problems)


WIDGET = Sorter
