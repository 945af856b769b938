"""The registry of exports, as the page lists it."""

from typing import Any

from tabtrain.exports.registry import EXPORTS
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import ExportOffer


def export_offers(model: Any, kind: str) -> list[ExportOffer]:
    return [
        ExportOffer(
            each.name,
            each.label,
            each.about,
            each.ending,
            for_page(each.obstacle(model, kind) or ""),
        )
        for each in EXPORTS.values()
        if kind in each.modules
    ]
