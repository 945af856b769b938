"""The per-epoch record of a training run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def shown(value: Any) -> str:
    """A logged value, which a callback may have made something other than a number."""
    try:
        return f"{value:.4g}"
    except (TypeError, ValueError):
        return str(value)


class History:
    """history["loss"] has one value per epoch, as do "val_loss" and each metric."""

    def __init__(self) -> None:
        self.history: dict[str, list[float]] = {}
        self.epoch: list[int] = []  # their numbers, from 0
        self.params: dict[str, Any] = {}  # epochs, steps and verbose
        self.device = "cpu"  # or "gpu": where the latest batch ran

    def __getitem__(self, name: str) -> list[float]:
        return self.history[name]

    def __len__(self) -> int:
        return len(self.history.get("loss", ()))

    def append(self, logs: dict[str, float]) -> None:
        for name, value in logs.items():
            self.history.setdefault(name, []).append(value)

    def __repr__(self) -> str:
        last = "".join(f", {name}={shown(values[-1])}" for name, values in self.history.items())
        return f"History({len(self)} epochs{last})"

    def to_frame(self) -> DataFrame:
        """A pandas DataFrame with one row per epoch, numbered from 1."""
        import pandas as pd

        return pd.DataFrame(self.history, index=pd.RangeIndex(1, len(self) + 1, name="epoch"))

    def plot(self) -> Figure:
        """A matplotlib figure of the training and validation loss."""
        import matplotlib.pyplot as plt

        figure, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
        for name, label in (("loss", "training"), ("val_loss", "validation")):
            if name in self.history:
                axes.plot(range(1, len(self) + 1), self[name], label=label)
        axes.set(xlabel="epoch", ylabel="loss")
        axes.legend()
        return figure
