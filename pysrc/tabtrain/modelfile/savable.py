"""Saving and exporting, which are the same for every kind of model.

The modules that do the work are imported when called, so that the first screen loads none.
"""

from os import PathLike
from typing import Any, ClassVar


class Savable:
    FILE_KIND: ClassVar[str]
    """A key of `envelope.KINDS`."""

    def to_bytes(self, **options: Any) -> bytes:
        """The model file's contents. A network takes include_optimizer=False."""
        from tabtrain.modelfile.envelope import to_bytes

        return to_bytes(self, self.FILE_KIND, **options)

    def save(self, path: str | PathLike[str], *, force: bool = False, **options: Any) -> None:
        """For tabtrain.load. Without `force`, no file is replaced but another model."""
        from tabtrain.files import MODEL_FILE, write_file

        write_file(path, [self.to_bytes(**options)], MODEL_FILE, force=force)

    def export(
        self, to: str, path: str | PathLike[str], *, force: bool = False, title: str = ""
    ) -> None:
        """Write the model for use without Tabtrain, as `tabtrain export` does."""
        from tabtrain.modelfile.export_formats import find_export

        find_export(to).save(self, path, force=force, title=title)
