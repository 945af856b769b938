"""A report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterator
from html import escape

from tabtrain.page.charts.svg import to_svg
from tabtrain.protocol.panels import Grid
from tabtrain.studio.messages import Chapter, Report

_STYLE = """
body { max-width: 1080px; margin: 0 auto; padding: 24px; background: var(--surface);
  color: var(--ink); font: 16px/1.55 var(--font); overflow-wrap: anywhere; }
h1, h2 { line-height: 1.25; }
p { max-width: 80ch; }
.verdict, .warning { padding-left: 14px; border-left: 3px solid var(--accent); font-size: 18px; }
.warning { border-color: var(--problem); }
details { margin: 24px 0; }
summary { font-size: 24px; font-weight: 700; cursor: pointer; }
@media print { ::details-content { content-visibility: visible; } }
footer { color: var(--muted); }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr));
  gap: 28px; margin: 24px 0; }
.small { grid-template-columns: repeat(auto-fill, minmax(min(300px, 100%), 1fr)); }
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


def _chapter(chapter: Chapter) -> Iterator[str]:
    if chapter.folded:
        yield f"<details><summary>{escape(chapter.heading)}</summary>\n"
    elif chapter.heading:
        yield f"<h2>{escape(chapter.heading)}</h2>\n"
    for paragraph in chapter.paragraphs:
        yield f'<p class="{paragraph.style}">{escape(paragraph.text)}</p>\n'
    if chapter.figures:
        yield '<section class="small">\n' if chapter.small else "<section>\n"
        size = (340, 230) if chapter.small else (520, 300)
        for figure in chapter.figures:
            panel = figure.panel
            body = _table(panel) if isinstance(panel, Grid) else to_svg(panel, *size)
            yield f"<figure><figcaption>{escape(figure.caption)}</figcaption>{body}</figure>\n"
        yield "</section>\n"
    if chapter.folded:
        yield "</details>\n"


def report_pieces(report: Report, tokens: str) -> Iterator[str]:
    """In pieces that are each quick to make. `tokens` is the CSS that defines the colours."""
    title = escape(report.title)
    yield (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{tokens}{_STYLE}</style></head>\n"
        f"<body><main><h1>{title}</h1>\n"
    )
    for chapter in report.chapters:
        yield from _chapter(chapter)
    yield "</main><footer>Made with Tabtrain.</footer></body></html>\n"
