"""Rendering the one HTML document from its templates and the lessons' declarations."""

import pkgutil
from typing import Any

import jinja2

from tabtrain.builder.assets import Assets
from tabtrain.page import lessons
from tabtrain.page.lesson import Lesson, find_lesson
from tabtrain.resources import SITE


def all_lessons() -> list[Lesson]:
    found = [find_lesson(module.name) for module in pkgutil.iter_modules(lessons.__path__)]
    return sorted(found, key=lambda lesson: lesson.position)


def stylesheet() -> bytes:
    return b"\n".join(path.read_bytes() for path in sorted((SITE / "styles").glob("*.css")))


def render(template: str, assets: Assets, **context: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SITE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    urls = {name: asset.url for name, asset in assets.items()}
    hashes = {name: asset.integrity for name, asset in assets.items()}
    context |= {"lessons": all_lessons(), "assets": assets, "urls": urls, "hashes": hashes}
    return environment.get_template(template).render(context).encode()
