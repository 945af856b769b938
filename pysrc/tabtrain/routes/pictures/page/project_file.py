"""A project as a zip file: a manifest, a folder per class, and one per recording in that."""

import io
import json
import re
from typing import Any

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.handoff import CodeHandoff, hand_over
from tabtrain.picture_limits import PROJECT_MANIFEST
from tabtrain.routes.pictures.messages import PROJECT_FILE
from tabtrain.routes.pictures.page.classes import Classes
from tabtrain.routes.pictures.page.project import Project
from tabtrain.routes.pictures.page.squares import decode
from tabtrain.studio.page.files import file_stem, read_bytes, without_ending
from tabtrain.studio.page.section import Section, task
from tabtrain.words import counted


class _Blobs(io.RawIOBase):
    """Keeps what is written out of Python's memory, which never shrinks."""

    def __init__(self) -> None:
        self.parts = dom.js_value([])

    def write(self, data: Any) -> int:
        self.parts.push(dom.js_value(bytes(data)))
        return len(data)


def _names_by_folder(project: Project) -> dict[str, str]:
    """Folders that every file system takes, and that no reader mistakes for hidden ones."""
    names: dict[str, str] = {}
    for each in project.classes:
        folder = re.sub(r'[<>:"/\\|?*\x00-\x1f]|^[.@]|\.$', "_", each.name)
        while folder.casefold() in map(str.casefold, names):
            folder += "_"
        names[folder] = each.name
    return names


async def zipped(project: Project, as_png: bool = False) -> dom.Element:
    import zipfile

    if not project.examples():
        raise TabtrainError("There are no pictures yet.")
    names = _names_by_folder(project)
    blobs, classes = _Blobs(), [list(each.examples) for each in project.classes]
    with zipfile.ZipFile(blobs, "w") as archive:
        archive.writestr(PROJECT_MANIFEST, json.dumps(names))
        for folder, examples in zip(names, classes, strict=True):
            for example in examples:
                inner = f"recording {example.recording}/" if example.recording >= 0 else ""
                stem = re.sub(r"^\d{6}_", "", file_stem(without_ending(example.name)))
                blob, ending = example.thumbnail, "jpg"
                if as_png:
                    blob, ending = await (await decode(blob, stem)).convertToBlob(), "png"
                path = f"{folder}/{inner}{example.number:06}_{stem}.{ending}"
                archive.writestr(path, await read_bytes(blob))
    return dom.window.Blob.new(blobs.parts)


class ProjectFile(Section):
    PART = "project"

    @task("save_project")
    async def _save(self) -> None:
        classes = self.view.widget(Classes)
        # Pictures may arrive, or the user may edit, while the file is being written.
        state, count = classes.capture(), len(classes.project.examples())
        dom.save_file(PROJECT_FILE, await zipped(classes.project))
        classes.is_saved = classes.capture() == state
        left_out = "" if classes.is_saved and not classes.busy else " Later ones are not in it."
        self.say(f"Saved {counted(count, 'picture')} in {PROJECT_FILE}.{left_out}")

    @task("console")
    async def _open_console(self) -> None:
        # Every build of Pillow for the browser reads PNG, but not every one reads JPEG.
        content = await read_bytes(await zipped(self.view.widget(Classes).project, as_png=True))
        hand_over("console", CodeHandoff(self.panel("code").text, {PROJECT_FILE: content}))
