"""Runs code as a notebook does: variables are kept, and the last expression's value is shown."""

import ast
import importlib
import inspect
import io
import linecache
import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import NoReturn

from tabtrain.core.callbacks import Callback, Logs, watchers
from tabtrain.engine.plots import history_chart
from tabtrain.errors import TabtrainError
from tabtrain.routes.console.engine import magics
from tabtrain.routes.console.engine.display import displayable, open_figures
from tabtrain.routes.console.engine.outbox import Outbox, Stream
from tabtrain.routes.console.engine.tracebacks import explain, unmet_check
from tabtrain.routes.console.messages import Finished, Outcome

_CHART_INTERVAL = 0.1  # seconds
_NO_PIP = (
    "The console has no pip, so that package cannot be added. "
    'For a workbook that is not .xlsx, give read_excel engine="calamine".\n'
)
_NO_KERAS = (
    "The console has no Keras or TensorFlow, but Tabtrain runs Keras's programs. "
    "In place of that import, write:\n"
    "from tabtrain import keras\n"
    "from tabtrain.keras import layers\n"
)


class _NoKeyboard(io.TextIOBase):
    def read(self, size: int | None = -1) -> NoReturn:
        raise TabtrainError(
            'The console cannot wait for typing. Put the value in the code, as in name = "Ada".'
        )

    readline = read


class _LiveChart(Callback):
    def __init__(self, outbox: Outbox) -> None:
        self._outbox, self._drawn_at = outbox, time.monotonic()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if time.monotonic() - self._drawn_at >= _CHART_INTERVAL:
            self._draw()

    def on_train_end(self, logs: Logs | None = None) -> None:
        self._draw()
        if self.training.history.device == "gpu":
            self._outbox.write("Trained on the GPU.\n", "value")

    def _draw(self) -> None:
        self._outbox.draw(partial(history_chart, self.training.history, self.training.epochs))
        self._drawn_at = time.monotonic()


def _after(statement: ast.stmt, lines: list[str]) -> bytes:
    return lines[(statement.end_lineno or 1) - 1].encode()[statement.end_col_offset :]


def _parse(code: str, name: str, note: Callable[[str], object]) -> ast.Module:
    lines = io.StringIO(code + "\n", newline=None).readlines()
    linecache.cache[name] = (len(code), None, lines, name)
    tree = magics.parse(lines, name, note)
    # As in Jupyter, a semicolon hides the last value.
    if tree.body and re.match(rb"\s*;", _after(tree.body[-1], lines)):
        tree.body += ast.parse("pass").body
    return tree


def _compile(tree: ast.Module, name: str) -> list[CodeType]:
    """The statements, and then the last one apart if it is an expression."""
    parts: list[tuple[ast.Module | ast.Expression, str]] = [(tree, "exec")]
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body.pop()
        parts.append((ast.Expression(last.value), "eval"))
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return [compile(part, name, mode, flags, dont_inherit=True) for part, mode in parts]


class Runner:
    def __init__(self, outbox: Outbox, folder: Path, send_files: Callable[[], None]) -> None:
        self._outbox, self._folder, self._send_files = outbox, folder, send_files
        self.module = ModuleType("__main__")
        vars(self.module).update(display=self.display, exit=sys.exit, quit=sys.exit)
        self._first_variables = dict(vars(self.module))
        self.watcher = partial(_LiveChart, outbox)

    def _connect(self) -> None:
        """Done for each run, in case the last one replaced a stream, and left so for callbacks."""
        sys.stdout = Stream(self._outbox, "printed")
        sys.stderr = Stream(self._outbox, "error")
        sys.stdin, sys.displayhook = _NoKeyboard(), self.display
        warnings.filterwarnings("always", module="tabtrain", append=True)  # as each run is cleared
        if self.watcher not in watchers:
            watchers.append(self.watcher)
        importlib.invalidate_caches()  # the folder may hold a new module

    def display(self, *values: object) -> None:
        """Show values in the output: DataFrames as tables and figures as pictures."""
        for value in values:
            if shown := displayable(value):
                self._outbox.show(shown)
            elif value is not None:
                self._outbox.write(f"{value!r}\n", "value")

    async def run(self, code: str, number: int) -> None:
        if number == 1:
            vars(self.module).clear()
            vars(self.module).update(self._first_variables)
        self._connect()
        outcome: Outcome = "ran"
        name = f"<run {number}>"
        try:
            tree = _parse(code, name, partial(self._outbox.write, style="note"))
            for part in _compile(tree, name):
                value = eval(part, vars(self.module))
                if part.co_flags & inspect.CO_COROUTINE:
                    value = await value
            self.display(value)
            if any(isinstance(statement, ast.Assert) for statement in tree.body):
                outcome = "passed"
        except SystemExit as leaving:
            if leaving.code not in (None, 0):
                outcome = "failed"
                self._outbox.write(f"Exited: {leaving.code}\n", "error")
        except BaseException as error:
            outcome = self._complain(error)
        for figure in open_figures():
            try:
                self.display(figure)
            except Exception as error:
                outcome = self._complain(error)
        self._send_files()
        self._outbox.post(Finished(outcome))

    def _is_own(self, file: str) -> bool:
        return file.startswith(("<run ", str(self._folder)))

    def _complain(self, error: BaseException) -> Outcome:
        if check := unmet_check(error, self._is_own):
            self._outbox.write(check, "check")
            return "unmet"
        self._outbox.write(explain(error, self._is_own), "traceback")
        if isinstance(error, ImportError) and re.search(r"\bpip\b", str(error)):
            self._outbox.write(_NO_PIP, "note")
        missing = error.name or "" if isinstance(error, ModuleNotFoundError) else ""
        if missing.partition(".")[0] in ("keras", "tensorflow"):
            self._outbox.write(_NO_KERAS, "note")
        return "failed"
