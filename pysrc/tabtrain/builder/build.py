"""Assembling the site."""

import json
import sys
from pathlib import Path

from tabtrain.builder.assets import Assets, integrity
from tabtrain.builder.bundles import Bundles
from tabtrain.builder.bytecode import python_licence
from tabtrain.builder.figures import figure_files, theme_colours
from tabtrain.builder.manual import manual_files
from tabtrain.builder.notebooks import notebook_files
from tabtrain.builder.output import WORKER, check_folder, service_worker, write_site
from tabtrain.builder.packages import Packages, libraries_needing
from tabtrain.builder.pages import all_routes, render, stylesheet
from tabtrain.builder.pyscript import pyscript_files
from tabtrain.downloads.cache import digest
from tabtrain.downloads.digits import digits_pack
from tabtrain.downloads.parts import PARTS, Files
from tabtrain.errors import TabtrainError
from tabtrain.pictures.backbone import backbone_pack
from tabtrain.resources import (
    BACKBONE_PACKS,
    DATA,
    DIGITS_PACK,
    QUICK_BACKBONE,
    ROOT,
    SITE,
    STORY,
    sample_files,
)

_LICENCES, _MANUAL = "licences.txt", "manual.json"
_LARGE_SAMPLE = 1_000_000  # bytes, past which a sample waits until someone opens it


def _collect_assets(bundles: Bundles, packages: Packages | None) -> Assets:
    assets = Assets()
    assets.add_together(PARTS["pyodide"].files(r"pyodide\.(mjs|asm\.mjs|asm\.wasm)"))
    assets.add_together(pyscript_files())
    for name, content in bundles.files().items():
        part = PARTS.get(name.removesuffix(".bundle"))
        assets.add({name: content}, part.only_for if part else ())
    assets.add(figure_files() | {"style.css": stylesheet()})
    scripts = [SITE / "boot.js", *sorted(SITE.glob("**/*.mjs"))]
    assets.add({script.name: script.read_bytes() for script in scripts})
    assets.add({DIGITS_PACK: digits_pack(), STORY: (ROOT / STORY).read_bytes()})
    for name, pack in BACKBONE_PACKS.items():
        try:
            assets.add({pack: backbone_pack(name)}, only_for=["the picture networks"])
        except TabtrainError as error:  # the rest of the site does without it
            print(f"The site is built without the picture network {name}. {error}", file=sys.stderr)
    for name, content in (packages.files() if packages else {}).items():
        assets.add({name: content}, only_for=libraries_needing(name))
    assets.add({f"notebooks/{file.name}": file.read_bytes() for file in notebook_files()})
    for name, sample in sample_files().items():
        content = sample.read_bytes()
        only_for = [f"the sample “{name}”"] if len(content) > _LARGE_SAMPLE else []
        assets.add({f"data/{name}.csv": content}, only_for)
    return assets


def _licences(assets: Assets) -> bytes:
    texts = [(ROOT / "LICENSE").read_text(), (DATA / "README.md").read_text(encoding="utf-8")]
    texts += [part.licence() for part in PARTS.values() if part.shipped]
    texts += [PARTS[name].licence() for name, pack in BACKBONE_PACKS.items() if pack in assets]
    if BACKBONE_PACKS[QUICK_BACKBONE] in assets:
        texts.append(PARTS["timm"].licence())
    texts.append(f"CPython\n\n{python_licence()}")
    return f"\n\n{'=' * 80}\n\n".join(texts).encode("utf-8-sig")


def _web_app_manifest(assets: Assets) -> bytes:
    page_colour = theme_colours()["light"]["page"]
    icons = [
        {"src": assets[f"icon-{size}.png"].url, "sizes": f"{size}x{size}", "type": "image/png"}
        for size in (192, 512)
    ]
    manifest = {"name": "Tabtrain", "start_url": "./", "display": "standalone", "icons": icons}
    manifest |= {"background_color": page_colour, "theme_color": page_colour}
    return json.dumps(manifest).encode()


def site_files(packages: Packages | None = None) -> Files:
    bundles = Bundles()
    assets = _collect_assets(bundles, packages)
    needs = {route.name: bundles.needs(route) for route in all_routes()}
    version = digest([render("index.html", assets, needs=needs, version="")])[:12]
    page = render("index.html", assets, needs=needs, version=version)
    top = {"manifest.json": _web_app_manifest(assets), _LICENCES: _licences(assets)}
    # The service worker keeps copies of these, under addresses that no host or later build alters.
    assets.add({"index.html.txt": page} | {f"{name}.txt": text for name, text in top.items()})
    # It keeps the manual as one file, so that the list which a first visit fetches stays short.
    manual = manual_files()
    assets.add({_MANUAL: json.dumps(manual).encode()})
    listing = {
        asset.url: {
            "integrity": asset.integrity,
            "size": len(asset.content),
            "onlyFor": asset.only_for,
        }
        for asset in assets.values()
    }
    # The page fetches these by name, so that one can also be added to a finished site.
    models = {f"models/{p.name}": p.read_bytes() for p in sorted(SITE.glob("models/*.tabtrain"))}
    site: dict[str, object] = {
        "version": version,
        "files": listing,
        "copies": {name: assets[f"{name}.txt"].url for name in ("index.html", *top)},
        "manual": assets[_MANUAL].url,
        "models": {name: integrity(content) for name, content in models.items()},
    }
    worker = service_worker(site, (SITE / "sw.js").read_bytes())
    top |= {"index.html": page, WORKER: worker, ".nojekyll": b""}
    top |= {name: text.encode() for name, text in manual.items()}
    return {asset.path: asset.content for asset in assets.values()} | models | top


def build_site(folder: Path, packages: Packages | None = None, force: bool = False) -> None:
    """Write the site. If anything fails, what the folder held stays whole."""
    if not force:
        check_folder(folder)
    write_site(folder, site_files(packages), force)
