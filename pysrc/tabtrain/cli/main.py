"""The tabtrain command: its commands, and how it fails."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from tabtrain.cli.terminal import spelled
from tabtrain.errors import TabtrainError

# The modules in cli/commands/, in the order of --help.
COMMANDS = (
    "inspect",
    "train",
    "predict",
    "export",
    "build",
    "serve",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}. See {self.prog} --help.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tabtrain", description="Train a model on a table, and use it.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        command = import_module(f"tabtrain.cli.commands.{name}")
        subparser = subparsers.add_parser(name, help=command.PURPOSE, description=command.PURPOSE)
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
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
        print(f"tabtrain: {' '.join(spelled(error).splitlines())}", file=sys.stderr)
        return 1
    except MemoryError:
        print("tabtrain: Out of memory. Use fewer rows or columns.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tabtrain: Interrupted.", file=sys.stderr)
        return 130
    return 0
