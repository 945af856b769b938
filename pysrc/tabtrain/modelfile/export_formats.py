"""Every format that a model can leave in. The page, the command line and Python all list these.

A format has a module for each kind of model that it takes, imported when needed, with:

    obstacle(model)   why this model cannot be exported so, or None; left out if every one can be
    write(model)      the contents of the format's files, in order
    usage(model, path)   the few lines that use the export, which lies at that relative path
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from tabtrain.errors import Note, TabtrainError
from tabtrain.files import FileType, PathLike, check_replaceable, write_files


@dataclass(frozen=True)
class Export:
    name: str
    label: str
    about: str
    ending: str
    """What follows the model's name in that of a download."""
    signature: bytes
    """A pattern for the start of the first file, by which an earlier export is known."""
    modules: Mapping[str, str]
    """By kind of model."""
    files: tuple[str, ...] = ()
    """The names within the folder, if the format is one."""
    is_printed: bool = False
    """Whether the command prints it, unless a file is named."""
    has_title: bool = False
    """Whether its `write` also takes a title."""
    button: str = ""
    """On the page, if that is not "Export to" and its label."""

    def _module(self, model: Any) -> Any:
        return import_module(f"tabtrain.{self.modules[model.FILE_KIND]}")

    def obstacle(self, model: Any) -> str | None:
        if model.FILE_KIND not in self.modules:
            return f"This kind of model cannot be exported to {self.label}. Choose another format."
        obstacle = getattr(self._module(model), "obstacle", None)
        return obstacle(model) if obstacle else None

    def contents(self, model: Any, title: str = "") -> list[bytes]:
        if title and not self.has_title:
            raise TabtrainError(f"An export to {self.label} has no title. Only a web page does.")
        if obstacle := self.obstacle(model):
            raise TabtrainError(Note(obstacle))
        return list(self._module(model).write(model, *[title] * self.has_title))

    def usage(self, model: Any, path: PathLike) -> str:
        """For use in the folder that holds the export."""
        return str(self._module(model).usage(model, Path(path).resolve().name))

    def download(self, model: Any, title: str = "") -> bytes:
        """As one file. A folder is zipped."""
        contents = self.contents(model, title)
        if not self.files:
            return contents[0]
        import zipfile

        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name, content in zip(self.files, contents, strict=True):
                archive.writestr(name, content)
        return data.getvalue()

    def paths(self, path: PathLike) -> list[Path]:
        return [Path(path, name) for name in self.files] or [Path(path)]

    def save(self, model: Any, path: PathLike, *, force: bool = False, title: str = "") -> None:
        contents, paths = self.contents(model, title), self.paths(path)
        first = FileType.starting(f"an export to {self.label}", self.signature)
        # The other files have no mark of their own, so they are judged by the first.
        family = FileType(first.name, lambda _: paths[0].is_file() and first.holds(paths[0]))
        for each in paths:
            check_replaceable(each, family, force=force)
        files = {each: [content] for each, content in zip(paths, contents, strict=True)}
        write_files(files, make_folder=bool(self.files))


_ALL = (
    Export(
        "html",
        "a web page",
        "One file with a form and the verdict. It works offline, and from an e-mail.",
        ending=".html",
        signature=rb'<!doctype html>\n<html lang="en" data-made-by="Tabtrain">',
        modules={"table": "exports.web_page"},
        has_title=True,
        button="Download as a web page",
    ),
    Export(
        "js",
        "JavaScript",
        "One module with no dependency, for a browser or Node. It takes raw values.",
        ending=".mjs",
        signature=rb"// A model trained with Tabtrain\.",
        modules={"table": "exports.javascript"},
    ),
    Export(
        "python",
        "Python",
        "A script that needs only numpy. It takes raw values, or a CSV file but no workbook.",
        ending="_predictor.py",
        signature=rb'"""A model trained with Tabtrain\.',
        modules={"table": "exports.python"},
        is_printed=True,
    ),
    Export(
        "onnx",
        "ONNX",
        "For ONNX Runtime, with the preprocessing inside.",
        ending=".onnx",
        signature=rb"\x08.\x12\x08Tabtrain",  # the first two fields: a version, and the producer
        modules={
            "table": "exports.onnx.table",
            "pictures": "exports.onnx.pictures",
            "network": "exports.onnx.network",
        },
    ),
    Export(
        "tfjs",
        "TensorFlow.js",
        "A layers model for JavaScript, with the preprocessing as metadata.",
        ending="_tfjs.zip",
        signature=rb'\{.{,80}"generatedBy": ?"Tabtrain"',
        modules={"table": "exports.tfjs", "network": "exports.tfjs_network"},
        files=("model.json", "weights.bin"),
    ),
)
EXPORTS = {each.name: each for each in _ALL}


def find_export(name: str) -> Export:
    if name not in EXPORTS:
        raise TabtrainError(f"Unknown format {name!r}. Choose one of: {', '.join(EXPORTS)}.")
    return EXPORTS[name]
