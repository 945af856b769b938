import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tabtrain.cli.output import check_output
from tabtrain.files import write_file

PURPOSE = "write a model for use without Tabtrain"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--to", required=True, choices=("python", "tfjs"))
    parser.add_argument(
        "--out",
        metavar="PATH",
        help="python: a file, or else stdout; tfjs: a folder, or MODEL-tfjs",
    )


def run(arguments: Namespace) -> None:
    from tabtrain.modelfile.envelope import from_path

    model = from_path(arguments.model, "table")
    if arguments.to == "python":
        from tabtrain.exports.python import to_python

        check_output(arguments.out, arguments.model)
        if arguments.out is None:
            sys.stdout.write(to_python(model))
        else:
            write_file(arguments.out, [to_python(model).encode()])
        return
    from tabtrain.exports.tfjs import to_tfjs

    exported = to_tfjs(model)
    folder = Path(arguments.out or f"{Path(arguments.model).stem}-tfjs")
    folder.mkdir(parents=True, exist_ok=True)
    for name in exported:
        check_output(str(folder / name), arguments.model)
    for name, contents in exported.items():
        write_file(folder / name, [contents])
        print(folder / name)
