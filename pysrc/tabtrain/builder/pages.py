"""Rendering the one HTML document from its templates and the routes' declarations."""

import pkgutil
from typing import Any

import jinja2

from tabtrain import routes
from tabtrain.builder.assets import Assets
from tabtrain.builder.notebooks import notebook_titles
from tabtrain.page.route import GROUPS, Route, find_route
from tabtrain.resources import SITE, sample_files
from tabtrain.tables.limits import MAX_BYTES


def all_routes() -> list[Route]:
    found = [find_route(module.name) for module in pkgutil.iter_modules(routes.__path__)]
    return sorted(found, key=lambda route: (list(GROUPS).index(route.group), route.position))


def stylesheet() -> bytes:
    paths = [*sorted(SITE.glob("styles/*.css")), *sorted(SITE.glob("routes/*.css"))]
    return b"\n".join(path.read_bytes() for path in paths)


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SITE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)


def render(name: str, assets: Assets, **context: Any) -> bytes:
    urls = {key: asset.url for key, asset in assets.items()}
    hashes = {key: asset.integrity for key, asset in assets.items()}
    context |= {"routes": all_routes(), "assets": assets, "urls": urls, "hashes": hashes}
    context |= {"largest_file": MAX_BYTES, "samples": list(sample_files()), "groups": GROUPS}
    context |= {"notebooks": notebook_titles()}
    return template(name).render(context).encode()
