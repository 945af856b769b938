"""The `device` argument of fit and predict."""

from tabtrain.core.arrays import choose

# A row's work is taken as its weights, and this many multiplications for each value that it makes.
_WORK_OF_A_VALUE = 32
# Below this, a GPU's launches take longer than the arithmetic does on a CPU.
_LEAST_WORK = 2_000_000


def may_use_gpu(device: str, rows: int, weights: int, values: int) -> bool:
    """For batches of so many rows. Small networks never even time themselves."""
    if device == "auto":
        return rows * (weights + _WORK_OF_A_VALUE * values) >= _LEAST_WORK
    return choose({"auto": True, "cpu": False, "gpu": True}, device, "device")
