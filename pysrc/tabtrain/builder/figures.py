"""Figures and icons drawn at build time, so that they show before any Python has loaded."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tabtrain.downloads.cache import cached
from tabtrain.downloads.parts import Files
from tabtrain.resources import DATA, SITE
from tabtrain.routes.fire.messages import MONTHS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

Colours = dict[str, str]


def theme_colours() -> dict[str, Colours]:
    """The stylesheet's colour tokens."""
    light, dark = (SITE / "styles/0-tokens.css").read_text().split("prefers-color-scheme: dark")
    token = re.compile(r"--([\w-]+): (#\w{6})")
    return {"light": dict(token.findall(light)), "dark": dict(token.findall(dark))}


def _areas(axes: Axes, fires: DataFrame, colours: Colours) -> None:
    import pandas as pd

    names = ["0", "0–1", "1–10", "10–100", "over 100"]
    counts = pd.cut(fires["area"], [-1, 0, 1, 10, 100, 1e9]).value_counts(sort=False)
    axes.bar_label(axes.bar(names, counts, color=colours["accent"]), padding=2)
    axes.set(xlabel="burned area (hectares)", ylabel="fires")


def _map(axes: Axes, fires: DataFrame, colours: Colours) -> None:
    cells = fires.groupby(["X", "Y"]).size().reset_index(name="fires")
    axes.scatter(cells["X"], cells["Y"], cells["fires"] * 9, colours["accent"], linewidths=0)
    for _, (x, y, count) in cells[cells["fires"] >= 25].iterrows():
        axes.text(
            x, y, str(count), color=colours["surface"], ha="center", va="center_baseline", size=9
        )
    axes.set(xlabel="X (map square)", ylabel="Y (map square)", xlim=(0.4, 9.6), ylim=(9.6, 0.4))
    axes.set(xticks=range(1, 10), yticks=range(1, 10))
    axes.grid(axis="x")


def _months(axes: Axes, fires: DataFrame, colours: Colours) -> None:
    counts = fires["month"].value_counts().reindex(MONTHS, fill_value=0)
    axes.bar_label(axes.bar(range(12), counts, color=colours["accent"]), padding=2)
    axes.set_xticks(range(12), [month[0].upper() for month in MONTHS])
    axes.set(xlabel="month, January to December", ylabel="fires")


def _figure(draw: Callable[[Axes, DataFrame, Colours], None], colours: Colours) -> bytes:
    import pandas as pd
    from matplotlib import style
    from matplotlib.figure import Figure

    rc_params = dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), colours["muted"]
    )
    rc_params |= dict.fromkeys(("axes.edgecolor", "grid.color"), colours["rule"])
    rc_params |= {f"axes.spines.{side}": "False" for side in ("top", "right", "left")}
    rc_params |= {"axes.grid": "True", "axes.grid.axis": "y", "axes.axisbelow": "True"}
    rc_params |= {"xtick.major.size": "0", "ytick.major.size": "0", "font.size": "10"}
    rc_params |= {"svg.fonttype": "none", "svg.hashsalt": "tabtrain"}
    buffer = io.StringIO()
    with style.context(["default", rc_params]):
        figure = Figure(figsize=(4, 3), layout="constrained")
        draw(figure.subplots(), pd.read_csv(DATA / "fires.csv"), colours)
        figure.savefig(buffer, format="svg", transparent=True, metadata={"Date": None})
    return re.sub(r"'DejaVu Sans'[^;\"]*", "system-ui, sans-serif", buffer.getvalue()).encode()


def _icon(pixels: int, colours: Colours) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1, 1), facecolor=colours["accent"])
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 1))
    axes.axis("off")
    axes.plot([0.2, 0.8], [0.28, 0.72], color="white", linewidth=4, solid_capstyle="round")
    axes.scatter([0.3, 0.56, 0.56], [0.55, 0.33, 0.75], 70, "white", linewidths=0)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=pixels)
    return buffer.getvalue()


def figure_files() -> Files:
    themes = theme_colours()
    makers = {f"icon-{size}.png": partial(_icon, size, themes["light"]) for size in (192, 512)}
    for theme, colours in themes.items():
        for name, draw in {"areas": _areas, "map": _map, "months": _months}.items():
            makers[f"fire-{name}-{theme}.svg"] = partial(_figure, draw, colours)
    inputs = [Path(__file__).read_bytes(), (DATA / "fires.csv").read_bytes()]
    return {name: cached(name, [*inputs, repr(themes)], make) for name, make in makers.items()}
