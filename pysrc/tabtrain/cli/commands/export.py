import sys
from argparse import Namespace
from pathlib import Path

from tabtrain.cli.output import spare_inputs
from tabtrain.modelfile.envelope import from_path
from tabtrain.modelfile.export_formats import EXPORTS


def run(arguments: Namespace) -> None:
    export, model = EXPORTS[arguments.to], from_path(arguments.model)
    if arguments.out is None and export.is_text:
        sys.stdout.write(export.download(model).decode())
        return
    ending = f"-{export.name}" if export.files else export.ending
    out = arguments.out or Path(arguments.model).stem + ending
    for path in export.paths(out):
        spare_inputs(path, arguments.model)
    export.save(model, out, force=arguments.force)
    if export.files or arguments.out is None:
        print(*export.paths(out), sep="\n")
