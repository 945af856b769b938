"""The tabtrain command: its arguments, and how it fails."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from tabtrain.cli.site import add_commands
from tabtrain.errors import TabtrainError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}. See {self.prog} --help.\n")


def _run_table_command(arguments: argparse.Namespace) -> None:
    from tabtrain.cli import commands  # late, so that --help does not load numpy

    getattr(commands, arguments.command)(arguments)


def _add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV or other text, xlsx, xls or ods")
    add = parser.add_argument_group("reading (worked out from the file unless given)").add_argument
    add("--sheet", help="a sheet's name, or its number from 1")
    add("--encoding", help="such as utf-8 or windows-1250")
    add("--separator", help="one character, or 'tab'")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: '.' or ','")
    add("--date-order", choices=("dmy", "mdy", "ymd"), type=str.lower)
    add("--missing", action="append", default=[], metavar="VALUE", help="also means missing")
    add(
        "--kind",
        action="append",
        default=[],
        metavar="COLUMN=KIND",
        help="read a column as number, category, date or text",
    )


def _add_training(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--out", required=True, metavar="MODEL", help="the model file to write")
    add("--model", choices=("auto", "linear", "network"), default="auto", help="default: auto")
    add("--task", choices=("regression", "classification"), help="default: judged by the target")
    add("--drop", action="append", default=[], metavar="COLUMN", help="leave a column out")
    add("--keep", action="append", default=[], metavar="COLUMN", help="put a column back")
    add("--split-by", metavar="COLUMN", help="test on the latest times, or on whole groups")
    add("--split-as", choices=("time", "group"), help="default: judged by that column")
    add("--test-fraction", type=float, default=0.2, metavar="F", help="default: 0.2; 0 for none")
    add("--log-target", action="store_true", help="learn ln(1 + target)")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--json", action="store_true", help="print the results as JSON")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tabtrain", description="Train a model on a table, and use it.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        subparser: argparse.ArgumentParser = subparsers.add_parser(
            name, help=purpose, description=purpose
        )
        subparser.set_defaults(run=_run_table_command)
        return subparser

    inspect = command("inspect", "show how a table is read")
    _add_file(inspect)
    inspect.add_argument("--json", action="store_true", help="print the summary as JSON")

    train = command("train", "learn to predict one column from the others")
    _add_file(train)
    _add_training(train)

    predict = command("predict", "print a table with predictions, as CSV")
    predict.add_argument("model", metavar="MODEL")
    _add_file(predict)
    predict.add_argument("--ranges", action="store_true", help="add the ends of each 90%% range")
    predict.add_argument("--flags", action="store_true", help="add each row's doubtful inputs")
    predict.add_argument("--out", metavar="CSV", help="write to this file")

    export = command("export", "write a model for use without Tabtrain")
    export.add_argument("model", metavar="MODEL")
    export.add_argument("--to", required=True, choices=("python", "tfjs"))
    export.add_argument(
        "--out",
        metavar="PATH",
        help="python: a file, or else stdout; tfjs: a folder, or MODEL-tfjs",
    )
    add_commands(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TabtrainError, OSError) as error:
        print(f"tabtrain: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except MemoryError:
        print("tabtrain: Out of memory. Use fewer rows or columns.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tabtrain: Interrupted.", file=sys.stderr)
        return 130
    return 0
