"""Masks, which ride on tensors and are True at the steps of a sequence that are not padding."""

from typing import Any

import numpy as np

from tabtrain.core.arrays import Array, as_array
from tabtrain.core.nests import is_array_as_lists
from tabtrain.core.tape import current_tape
from tabtrain.core.tensor import Tensor


class Masked(Tensor):
    __slots__ = ("mask",)
    mask: Array


def mask_of(tensor: object) -> Array | None:
    return getattr(tensor, "mask", None) if isinstance(tensor, Tensor) else None


def is_unmasked(value: object) -> bool:
    """Whether it is one tensor, of any class, with no mask."""
    return isinstance(value, Tensor) and getattr(value, "mask", None) is None


def mask_arrays(tensors: Any, masks: Any) -> Any:
    """A mask typed as nested lists becomes an array. A list of tensors takes one for each."""
    if isinstance(tensors, list | tuple) and isinstance(masks, list | tuple):
        return [mask_arrays(None, each) for each in masks]
    return np.asarray(masks, bool) if is_array_as_lists(masks) else masks


def with_mask(tensor: Tensor, mask: Any) -> Tensor:
    """The same values and gradient, in a new tensor: another branch may hold the old one."""
    if mask is mask_of(tensor):
        return tensor
    twin: Any
    if hasattr(tensor, "logits"):  # probabilities stay so, for the sake of cross-entropy
        twin = tensor.reshape(tensor.shape)
    else:
        twin, tape = Masked(tensor.data), current_tape.get()
        if tape is not None and tensor.tracked:
            twin.tracked = True
            tape.append((twin, (tensor,), lambda g: (g,)))
    twin.mask = None if mask is None else as_array(mask, bool)
    return twin  # type: ignore[no-any-return]
