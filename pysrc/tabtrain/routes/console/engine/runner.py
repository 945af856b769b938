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
from tabtrain.routes.console.engine.display import displayable, open_figures
from tabtrain.routes.console.engine.outbox import Outbox, Stream
from tabtrain.routes.console.engine.tracebacks import explain
from tabtrain.routes.console.messages import Finished

_CHART_INTERVAL = 0.1  # seconds
_NO_PIP = (
    "The console has no pip, so that package cannot be added. "
    "tabtrain.train reads Excel files itself. For pandas, save them as CSV.\n"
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


def _compile(code: str, name: str) -> list[CodeType]:
    """The statements, and then the last one apart if it is an expression."""
    lines = io.StringIO(code + "\n", newline=None).readlines()
    linecache.cache[name] = (len(code), None, lines, name)
    tree = ast.parse(code, name)
    parts: list[tuple[ast.Module | ast.Expression, str]] = [(tree, "exec")]
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body.pop()
        parts.append((ast.Expression(last.value), "eval"))
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return [compile(part, name, mode, flags, dont_inherit=True) for part, mode in parts]


class Runner:
    def __init__(self, outbox: Outbox, folder: Path, send_files: Callable[[], None]) -> None:
        self._outbox, self._folder, self._send_files = outbox, folder, send_files
        self._runs = 0
        self.module = ModuleType("__main__")
        vars(self.module).update(display=self.display, exit=sys.exit, quit=sys.exit)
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

    async def run(self, code: str) -> None:
        self._runs += 1
        self._connect()
        failed = False
        try:
            for part in _compile(code, f"<run {self._runs}>"):
                value = eval(part, vars(self.module))
                if part.co_flags & inspect.CO_COROUTINE:
                    value = await value
            self.display(value)
        except SystemExit as leaving:
            if failed := leaving.code not in (None, 0):
                self._outbox.write(f"Exited: {leaving.code}\n", "error")
        except BaseException as error:
            failed = self._complain(error)
        for figure in open_figures():
            try:
                self.display(figure)
            except Exception as error:
                failed = self._complain(error)
        self._send_files()
        self._outbox.post(Finished(failed))

    def _complain(self, error: BaseException) -> bool:
        own = ("<run ", str(self._folder))
        self._outbox.write(explain(error, lambda file: file.startswith(own)), "error")
        if isinstance(error, ImportError) and re.search(r"\bpip\b", str(error)):
            self._outbox.write(_NO_PIP, "error")
        missing = error.name or "" if isinstance(error, ModuleNotFoundError) else ""
        if missing.partition(".")[0] in ("keras", "tensorflow"):
            self._outbox.write(_NO_KERAS, "error")
        return True
