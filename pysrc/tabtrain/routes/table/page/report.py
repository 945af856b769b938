"""A model's panels as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from tabtrain.page.charts.svg import to_svg
from tabtrain.protocol.panels import Chart, Grid, Panel, Prose

TITLES = {
    "scatter": "Predicted against actual, on the test rows",
    "residuals": "Residuals: how far off each prediction is",
    "confusion": "What each class was taken for, on the test rows",
    "baselines": "Beside simpler guesses, on the test rows",
    "importance": "Which columns matter",
    "coefficients": "Coefficients, in the table's own units",
    "loss": "Loss while the network learns",
}
CURVES_TITLE = "How the prediction moves with each column"
_STYLE = """
body { max-width: 1080px; margin: 0 auto; padding: 24px; background: var(--surface);
  color: var(--ink); font: 16px/1.55 var(--font); overflow-wrap: anywhere; }
h1, h2 { line-height: 1.25; }
p { max-width: 80ch; }
.headline, .leak { padding-left: 14px; border-left: 3px solid var(--accent); font-size: 18px; }
.leak { border-color: var(--problem); }
.about, footer { color: var(--muted); }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr));
  gap: 28px; margin: 24px 0; }
.curves { grid-template-columns: repeat(auto-fill, minmax(min(300px, 100%), 1fr)); }
figure { margin: 0; overflow-x: auto; break-inside: avoid; }
figcaption { margin-bottom: 6px; font-size: 14px; font-weight: 600; }
table { width: 100%; border-collapse: collapse; font-size: 14px; overflow-wrap: normal;
  font-variant-numeric: tabular-nums; }
th, td { padding: 4px 8px; border-bottom: 1px solid var(--rule); font-weight: 400;
  text-align: right; }
tr > :first-child { padding-left: 0; text-align: left; }
td { background: color-mix(in srgb, var(--accent) var(--shade, 0%), transparent); }
thead th { color: var(--muted); }
.marked > * { font-weight: 650; }
"""


def _table(grid: Grid) -> str:
    parts = ["<table><thead><tr>", *(f"<th>{escape(name)}</th>" for name in grid.columns)]
    parts.append("</tr></thead><tbody>")
    for index, (heading, *cells) in enumerate(grid.rows):
        parts.append('<tr class="marked">' if index == grid.marked else "<tr>")
        parts.append(f'<th scope="row">{escape(heading)}</th>')
        for column, text in enumerate(cells):
            shade = grid.shade(index, column)
            parts.append(f'<td style="--shade:{shade}">' if shade else "<td>")
            parts.append(f"{escape(text)}</td>")
        parts.append("</tr>")
    return "".join([*parts, "</tbody></table>"])


def report_pieces(
    target: str, panels: Mapping[str, Panel | None], curves: Sequence[Chart], tokens: str
) -> Iterator[str]:
    """In pieces that are each quick to make. `tokens` is the CSS that defines the colours."""
    title = escape(f"A model of {target}")
    yield (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{tokens}{_STYLE}</style></head>\n"
        f"<body><main><h1>{title}</h1>\n"
    )
    for name in ("headline", "leak", "about"):
        if isinstance(panel := panels.get(name), Prose):
            yield f'<p class="{name}">{escape(panel.text)}</p>\n'
    yield "<section>\n"
    for name, caption in TITLES.items():
        if isinstance(panel := panels.get(name), Chart | Grid):
            body = _table(panel) if isinstance(panel, Grid) else to_svg(panel, 520, 300)
            yield f"<figure><figcaption>{escape(caption)}</figcaption>{body}</figure>\n"
    yield "</section>\n"
    if curves:
        yield f'<h2>{CURVES_TITLE}</h2>\n<section class="curves">\n'
        for curve in curves:
            yield f"<figure>{to_svg(curve, 340, 230)}</figure>\n"
        yield "</section>\n"
    yield "</main><footer>Made with Tabtrain.</footer></body></html>\n"
