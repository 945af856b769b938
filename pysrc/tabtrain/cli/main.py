"""The tabtrain command: how it starts, and how it fails."""

import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import NoReturn

from tabtrain.cli.arguments import make_parser
from tabtrain.cli.terminal import spelled
from tabtrain.errors import TabtrainError
from tabtrain.words import printable


def _run(arguments: Namespace) -> None:
    with ExitStack() as stack:
        if "workers" in arguments:
            from tabtrain.parallel import limit_workers

            stack.enter_context(limit_workers(arguments.workers))
        import_module(f"tabtrain.cli.commands.{arguments.command}").run(arguments)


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
            _run(make_parser().parse_args(argv))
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
