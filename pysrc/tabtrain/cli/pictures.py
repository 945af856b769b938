"""What train and predict do with a folder of pictures."""

from argparse import Namespace

from tabtrain.cli.output import check_header, write_sheet
from tabtrain.cli.terminal import (
    confusion_table,
    notes_as_json,
    print_json,
    print_notes,
    print_report,
    with_progress,
)
from tabtrain.exports.sortings import PLAIN_DIALECT, sorting_header, sorting_sheet
from tabtrain.pictures.folder_training import train_steps
from tabtrain.pictures.model import PictureModel
from tabtrain.resources import DEFAULT_BACKBONE


def _summary(model: PictureModel) -> dict[str, object]:
    scores = model.scores
    return {
        "headline": model.headline,
        "classes": model.classes,
        "training_rows": sum(model.counts),
        "backbone": model.backbone,
        "backbone_name": model.backbone_name,
        "sees_layout": model.head.sees_layout,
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
    backbone = arguments.backbone or DEFAULT_BACKBONE
    model = with_progress("Training", train_steps(arguments.file, arguments.seed, backbone))
    model.save(arguments.out, force=arguments.force)
    print_notes([*model.notes, f"Saved {arguments.out}."])
    if arguments.json:
        print_json(_summary(model))
        return
    tables = [confusion_table(model.classes, model.scores.confusion)] if model.scores else []
    print_report(model.headline, tables)


def sort_pictures(arguments: Namespace, model: PictureModel) -> None:
    check_header(arguments, PLAIN_DIALECT, sorting_header(model.classes))
    found = with_progress("Sorting", model.sort_steps(arguments.file))
    write_sheet(arguments, sorting_sheet(found, model.classes))
    print_notes(found.skipped)
