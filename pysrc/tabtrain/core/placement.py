"""Whether a run is on the GPU: chosen by timing both, and given up if the GPU fails."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.errors import TabtrainError

if TYPE_CHECKING:
    from tabtrain.core.device_model import DeviceModel

T = TypeVar("T")
# What a try of the GPU may cost, as a share of the time that the CPU would take for the whole run.
_STAKE = 0.15
# What one is expected to cost, in seconds: to open the device, and to compile for each layer.
_OPENING, _COMPILING = 0.3, 0.05
_MOST_PROGRAMS = 4  # that a run needs: for whole and short batches, to train and to validate
_MOST_SECONDS_AHEAD = 2.0
DISAGREEMENT = "the GPU gave other numbers"


def agree(actual: Array, expected: Array, share: float, allowance: float = 1e-5) -> bool:
    """Whether they differ by no more than a share of the expected length, and an allowance."""
    return bool(np.linalg.norm(actual - expected) <= share * np.linalg.norm(expected) + allowance)


class Placement:
    """With "auto" a run begins on the CPU, and moves once it is seen to be long enough."""

    lacks_gpu = False  # set on the class, so that only one run spends time on finding that out

    def __init__(self, model: Any, device: str, keeps_examples: bool = False) -> None:
        self.gpu: DeviceModel | None = None
        self.notice = ""
        self._model, self.is_required = model, device.lower() == "gpu"
        self._is_settled, self._keeps_examples = Placement.lacks_gpu, keeps_examples
        self._cost = _OPENING + _COMPILING * model.node_count()
        self._pace = math.inf  # the CPU's best, in seconds a row
        self._stake = self._lost = 0.0
        if self.is_required:
            self._open()

    def _open(self) -> None:
        from tabtrain.core.device_model import DeviceModel
        from tabtrain.gpu.adapters import open_device

        self._is_settled = True
        try:
            device = open_device()
        except Exception as error:  # even a broken driver must not end a run that the CPU can do
            if self.is_required:
                raise TabtrainError(f'Expected a GPU, but {error}. Use device="auto".') from None
            Placement.lacks_gpu = True
            return
        if self.is_required or not device.is_software:
            self.gpu = DeviceModel(self._model, device, self._keeps_examples)

    def open_for(self, pace: float, rows: int) -> None:
        """For a caller that knows the CPU's seconds a row, and that so many rows repay a try."""
        self._pace, self._stake = pace, _STAKE * pace * rows
        if not self._is_settled:
            self._open()

    @property
    def seconds_ahead(self) -> float:
        """How long the GPU may work before its results are taken, and it is judged."""
        return min(_MOST_SECONDS_AHEAD, math.inf if self.is_required else self._stake / 2)

    def on_cpu(self, work: Callable[[], T], rows: int, expected_rows: int) -> T:
        """Do the work for some rows, of so many in the whole run."""
        if self._is_settled:
            return work()
        started = perf_counter()
        result = work()
        is_timed = self._pace < math.inf  # the first batch is slower than the rest
        self._pace = min(self._pace, (perf_counter() - started) / rows)
        self._stake = _STAKE * self._pace * expected_rows
        if is_timed and self._stake >= self._cost:
            self._open()
        return result

    def on_gpu(self, work: Callable[[DeviceModel], tuple[T, int]]) -> T | None:
        """The work gives a result and its count of rows. After None, the CPU must do it."""
        if self.gpu is None:
            return None
        from tabtrain.gpu.adapters import open_device
        from tabtrain.gpu.device import DeviceError
        from tabtrain.gpu.nodes import UntraceableError

        started, compilations = perf_counter(), self.gpu.compilations
        try:
            result, rows = work(self.gpu)
        except DeviceError as error:
            self.close()
            open_device.cache_clear()
            self.notice = f"This carries on with the CPU, since {error}. No work was lost."
            warnings.warn(self.notice, RuntimeWarning, stacklevel=2)
            return None
        except Exception as error:  # if the fault is the model's, the CPU will meet it too
            is_untraceable = isinstance(error, UntraceableError)
            self.leave(str(error) if is_untraceable else f"tracing failed ({error})")
            if not self.is_required:
                return None
            if not is_untraceable:
                raise
            raise TabtrainError(
                f'This cannot run on a GPU: {error}. Use device="auto" or "cpu".'
            ) from error
        if not self.is_required:
            lost = perf_counter() - started - rows * self._pace
            self._lost += lost
            is_compiling = compilations < self.gpu.compilations <= _MOST_PROGRAMS
            if not is_compiling and lost > 0 and self._lost > self._stake:
                self.leave("the GPU proved slower")
        return result

    def leave(self, reason: str) -> None:
        self.close()
        self.notice = f"This runs on the CPU, since {reason}."

    def close(self) -> None:
        if self.gpu:
            self.gpu.close()
        self.gpu = None
