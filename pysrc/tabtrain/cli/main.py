"""The tabtrain command: its commands, and how it fails."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import NoReturn

from tabtrain.cli.terminal import spelled
from tabtrain.errors import TabtrainError
from tabtrain.words import printable

# The modules in cli/commands/, in the order of --help. Only the one that runs is imported.
COMMANDS = {
    "inspect": "show how a table is read",
    "train": "learn to predict one column from the others, or to tell a folder's pictures apart",
    "predict": "give a table back with predictions, or sort a folder of pictures",
    "evaluate": "score a model on a new table that has the answers",
    "threshold": "show or set when a model of two classes chooses the one that you look for",
    "fill": "fill a column's empty cells, and list its surprising values",
    "compare": "score several models of one column on the same rows",
    "export": "write a model for use without Tabtrain",
    "forecast": "say what comes next in a dated table",
    "build": "write the web site to a folder",
    "serve": "build the web site and serve it",
}
_WITH_WORKERS = ("train", "predict", "evaluate", "fill", "compare", "forecast")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}. See {self.prog} --help.\n")


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="tabtrain", description="Train a model on a table, and use it.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose, description=purpose)
        if name not in argv[:2]:  # the first may be "--"
            continue
        command = import_module(f"tabtrain.cli.commands.{name}")
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
        if name in _WITH_WORKERS:
            subparser.add_argument(
                "--workers", type=int, metavar="N", help="the most processes; default: one a core"
            )
    return parser


def _run(arguments: argparse.Namespace) -> None:
    with ExitStack() as stack:
        if arguments.command in _WITH_WORKERS:
            from tabtrain.parallel import limit_workers

            stack.enter_context(limit_workers(arguments.workers))
        arguments.run(arguments)


class _Closed(io.TextIOBase):
    """Stands for a standard output that the caller closed."""

    @property
    def buffer(self) -> "_Closed":
        return self

    def write(self, text: str) -> int:
        raise TabtrainError("Cannot print the results: standard output is closed.")


class _Signalled(BaseException):
    """Unwinds the command, so that its drafts are removed."""


def _unwind(number: int, frame: object) -> NoReturn:
    raise _Signalled(number)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so.
    taken = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _unwind)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _prepare_streams() -> None:
    if sys.stdout is None:
        sys.stdout = _Closed()
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    if sys.stderr is None:  # print would fall back on standard output
        sys.stderr = io.StringIO()


def _abandon_output() -> None:
    """What could not be written would make Python complain again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    _prepare_streams()
    try:
        with _unwinding_on_signals():
            _run(_parser(sys.argv[1:] if argv is None else argv).parse_args(argv))
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has had enough
        _abandon_output()
        return 141
    except (TabtrainError, OSError) as error:
        _abandon_output()
        print(f"tabtrain: {printable(' '.join(spelled(error).splitlines()))}", file=sys.stderr)
        return 1
    except MemoryError:
        print("tabtrain: Out of memory. Use fewer rows or columns.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tabtrain: Interrupted.", file=sys.stderr)
        return 130
    except _Signalled as stop:
        return 128 + int(stop.args[0])
    return 0
