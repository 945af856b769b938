"""Where the network trains, and how quickly."""

import math
import time

from tabtrain.core.training import Training

_GPU_SLICE = 0.25  # seconds. Each ends with a copy of the weights, and Pause waits for it.
_MOST_GROWTH = 8  # of a slice over the one before, whose time says little while it is short


def why_no_gpu() -> str:
    """A clause, or nothing if there is a real one."""
    from tabtrain.gpu.adapters import open_device
    from tabtrain.gpu.device import DeviceError

    try:
        is_software = open_device().is_software
    except DeviceError as error:
        return str(error)
    return "this browser only imitates a GPU, which is far slower" if is_software else ""


class Pacer:
    """Advances a run in slices: one batch on the CPU, and as many as fill a slice on a GPU."""

    def __init__(self, training: Training) -> None:
        self._training, self._device = training, ""
        self._slice = 1  # batches
        self._batches, self._seconds = 0, 0.0  # on the present device

    def advance(self) -> None:
        """It never goes past the end of an epoch."""
        training = self._training
        before, began = training.batches, time.perf_counter()
        left = training.batches_per_epoch - before % training.batches_per_epoch
        training.advance(min(self._slice, left))
        batches, seconds = training.batches - before, max(time.perf_counter() - began, 1e-6)
        if training.history.device != self._device:
            self._device, self._batches, self._seconds = training.history.device, 0, 0.0
        self._batches += batches
        self._seconds += seconds
        fitting = min(math.ceil(batches * _GPU_SLICE / seconds), _MOST_GROWTH * self._slice)
        self._slice = fitting if self._device == "gpu" else 1

    def pictures_per_second(self) -> float | None:
        """While training, with compilation but without the tests, the charts and any pause."""
        per_batch = len(self._training.inputs) / self._training.batches_per_epoch
        return self._batches * per_batch / self._seconds if self._batches else None
