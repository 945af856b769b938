"""Assembling the site, and putting it in place all at once."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from tabtrain.builder.assets import Assets
from tabtrain.builder.bundles import Bundles
from tabtrain.builder.bytecode import python_licence
from tabtrain.builder.cache import digest
from tabtrain.builder.digits import digit_files
from tabtrain.builder.figures import pictures, theme_colours
from tabtrain.builder.packages import package_files
from tabtrain.builder.pages import all_routes, render, stylesheet
from tabtrain.builder.parts import PARTS, Files
from tabtrain.builder.pyscript import pyscript_files
from tabtrain.errors import TabtrainError
from tabtrain.resources import DATA, ROOT, SITE, sample_files

_LICENCES = "licences.txt"
_LARGE_SAMPLE = 1_000_000  # bytes, past which a sample waits until someone opens it


def _collect_assets(bundles: Bundles, full: bool, packages_from: str | None) -> Assets:
    assets = Assets()
    assets.add_together(PARTS["pyodide"].files(r"pyodide\.(mjs|asm\.mjs|asm\.wasm)"))
    assets.add_together(pyscript_files())
    assets.add(bundles.files() | pictures() | {"style.css": stylesheet()})
    assets.add({name: (SITE / name).read_bytes() for name in ("boot.js", "runtime.mjs")})
    assets.add(digit_files(), extra=True)
    if full:
        assets.add(package_files(packages_from), extra=True)
    for name, sample in sample_files().items():
        content = sample.read_bytes()
        assets.add({f"data/{name}.csv": content}, extra=len(content) > _LARGE_SAMPLE)
    return assets


def _licences() -> bytes:
    texts = [(ROOT / "LICENSE").read_text(), (DATA / "README.md").read_text(encoding="utf-8")]
    texts += [part.licence() for part in PARTS.values() if part.shipped]
    texts.append(f"CPython\n\n{python_licence()}")
    return f"\n\n{'=' * 80}\n\n".join(texts).encode("utf-8-sig")


def _web_app_manifest(assets: Assets) -> bytes:
    page_colour = theme_colours()["light"]["page"]
    icons = [
        {"src": assets[f"icon-{size}.png"].url, "sizes": f"{size}x{size}", "type": "image/png"}
        for size in (192, 512)
    ]
    manifest = {"name": "Tabtrain", "start_url": "./", "display": "standalone", "icons": icons}
    return json.dumps(
        manifest | {"background_color": page_colour, "theme_color": page_colour}
    ).encode()


def site_files(full: bool = False, packages_from: str | None = None) -> Files:
    bundles = Bundles()
    assets = _collect_assets(bundles, full, packages_from)
    needs = {route.name: asdict(bundles.needs(route)) for route in all_routes()}
    version = digest([render("index.html", assets, needs=needs, version="")])[:12]
    page = render("index.html", assets, needs=needs, version=version)
    top = {"manifest.json": _web_app_manifest(assets), _LICENCES: _licences()}
    # The service worker keeps copies of these, under addresses that no host or later build alters.
    assets.add({"index.html.txt": page} | {f"{name}.txt": text for name, text in top.items()})
    listing = {
        asset.url: {"integrity": asset.integrity, "size": len(asset.content), "extra": asset.extra}
        for asset in assets.values()
    }
    copies = {name: assets[f"{name}.txt"].url for name in ("index.html", *top)}
    site = json.dumps({"version": version, "files": listing, "copies": copies})
    worker = f"const SITE = {site};\n".encode()
    top |= {"index.html": page, "sw.js": worker + (SITE / "sw.js").read_bytes(), ".nojekyll": b""}
    return {asset.path: asset.content for asset in assets.values()} | top


def build_site(folder: Path, full: bool = False, packages_from: str | None = None) -> None:
    """Write the site. If anything fails, what the folder held stays whole."""
    folder = folder.resolve()
    ours = {"assets", "index.html", "sw.js", "manifest.json", _LICENCES, ".nojekyll"}
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if present and not {"sw.js", _LICENCES} <= present:
        raise TabtrainError(
            f"{folder} holds files that are not a Tabtrain site, and a build would replace them. "
            "Move them, or choose another folder with --out."
        )
    files = site_files(full or packages_from is not None, packages_from)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".dist-", dir=folder.parent) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
        for name in present - ours:  # such as a CNAME file that the owner added
            (old / name).rename(folder / name)
