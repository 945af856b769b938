import sys
from argparse import Namespace
from pathlib import Path

from tabtrain.cli.output import spare_inputs
from tabtrain.loading import load
from tabtrain.modelfile.export_formats import EXPORTS
from tabtrain.words import printable


def run(arguments: Namespace) -> None:
    export, model = EXPORTS[arguments.to], load(arguments.model)
    if arguments.out is None and export.is_printed:
        sys.stdout.write(export.download(model, arguments.title).decode())
        return
    ending = f"-{export.name}" if export.files else export.ending
    source = Path(arguments.model)  # it may be a folder
    out = arguments.out or (source.stem or source.resolve().name) + ending
    for path in export.paths(out):
        spare_inputs(path, arguments.model, *map(str, source.glob("*")))
    export.save(model, out, force=arguments.force, title=arguments.title)
    if export.files or arguments.out is None:
        print(*export.paths(out), sep="\n")
    for line in (
        "To use it, in the folder that holds it:",
        "",
        *export.usage(model, out).split("\n"),
    ):
        print(printable(line), file=sys.stderr)
