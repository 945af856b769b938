"""The form in which every drawn data set is handed out."""

from typing import NamedTuple

from tabtrain.core.arrays import Array


class Examples(NamedTuple):
    inputs: Array
    targets: Array


class Split(NamedTuple):
    train: Examples
    test: Examples
