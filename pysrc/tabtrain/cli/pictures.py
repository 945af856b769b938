"""What train and predict do with a folder of pictures."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING

from tabtrain.cli.output import check_header, write_sheet
from tabtrain.cli.terminal import (
    notes_as_json,
    print_columns,
    print_notes,
    printable,
    with_progress,
)

if TYPE_CHECKING:
    from tabtrain.pictures.model import PictureModel


def _summary(model: PictureModel) -> dict[str, object]:
    scores = model.scores
    return {
        "headline": model.headline,
        "classes": model.classes,
        "training_rows": sum(model.counts),
        "backbone": model.backbone,
        "scores": scores
        and {
            "rows": scores.pictures,
            "scenes": scores.scenes,
            "model": {"accuracy": scores.accuracy},
            "interval": scores.interval,
            "confusion": scores.confusion,
        },
        **notes_as_json(model.notes),
    }


def train_pictures(arguments: Namespace) -> None:
    from tabtrain.pictures.folders import train_steps

    model = with_progress("Training", train_steps(arguments.file, arguments.seed))
    model.save(arguments.out, force=arguments.force)
    print_notes([*model.notes, f"Saved {arguments.out}."])
    if arguments.json:
        print(json.dumps(_summary(model), indent=2))
        return
    print(printable(model.headline))
    if model.scores:
        rows = zip(model.classes, model.scores.confusion, strict=True)
        print()
        print_columns(
            [
                ["actual \\ predicted", *model.classes],
                *([name, *map(str, row)] for name, row in rows),
            ]
        )


def sort_pictures(arguments: Namespace, model: PictureModel) -> None:
    from tabtrain.exports.sortings import PLAIN_DIALECT, sorting_header, sorting_sheet

    check_header(arguments, PLAIN_DIALECT, sorting_header(model.classes))
    found = with_progress("Sorting", model.sort_steps(arguments.file))
    write_sheet(arguments, sorting_sheet(found, model.classes))
    print_notes(found.skipped)
