"""Downloading a report, in the page's own colours."""

import asyncio

from tabtrain.page import dom
from tabtrain.studio.messages import MakeReport
from tabtrain.studio.page.section import Section


def _colour_tokens() -> str:
    """The stylesheet opens with them, light and then dark."""
    rules = dom.document.querySelector("link[rel=stylesheet]").sheet.cssRules
    return "\n".join(rules.item(at).cssText for at in range(2))


async def save_report(section: Section, name: str) -> None:
    from tabtrain.studio.page.report import report_pieces

    report = await section.bench.request(MakeReport())
    pieces = []
    for piece in report_pieces(report, _colour_tokens()):
        pieces.append(piece.encode(errors="replace"))
        await asyncio.sleep(0)
    dom.save_file(name, b"".join(pieces))
    section.say(f"Downloaded {name}.")
