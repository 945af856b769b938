import sys
from argparse import Namespace
from pathlib import Path

from tabtrain.cli.output import spare_inputs
from tabtrain.loading import load
from tabtrain.modelfile.export_formats import EXPORTS


def run(arguments: Namespace) -> None:
    export, model = EXPORTS[arguments.to], load(arguments.model)
    if arguments.out is None and export.is_text:
        sys.stdout.write(export.download(model).decode())
        return
    ending = f"-{export.name}" if export.files else export.ending
    source = Path(arguments.model)  # it may be a folder
    out = arguments.out or (source.stem or source.resolve().name) + ending
    for path in export.paths(out):
        spare_inputs(path, arguments.model, *map(str, source.glob("*")))
    export.save(model, out, force=arguments.force)
    if export.files or arguments.out is None:
        print(*export.paths(out), sep="\n")
