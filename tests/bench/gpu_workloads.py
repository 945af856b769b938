"""The jobs that both libraries are given on a GPU. Unshuffled, so that their losses must agree."""

from dataclasses import dataclass, replace

from tests.bench.workloads import (
    CONVOLUTIONS,
    RECURRENT,
    TABLE,
    Workload,
    odd_convolutions,
    odd_recurrent,
    odd_shapes,
)


@dataclass
class _Transformer(Workload):
    attention: tuple[int, ...] = ()  # its width, heads and blocks

    def __str__(self):
        (steps, features), (width, heads, blocks) = self.sequence, self.attention
        shape = f"{steps}x{features}, {blocks} blocks of {width} with {heads} heads"
        return f"{self.rows} x {shape}, {self.optimizer}, batch {self.batch}"


def _transformer(rows, sequence, width, heads, blocks, batch):
    options = {"classes": True, "sequence": sequence, "attention": (width, heads, blocks)}
    return _Transformer("transformer", rows, [0, 10], "adam", batch, 1, **options)


def _named(workloads, name):
    return next(each for each in workloads if each.name == name)


def full_size(seed):
    workloads = [
        _named(TABLE, "wide"),
        *(_named(CONVOLUTIONS, name) for name in ("small", "large", "colour")),
        replace(_named(RECURRENT, "text"), name="LSTM", rows=1280),
        _transformer(1280, (64, 32), 128, heads=4, blocks=2, batch=64),
        replace(_named(odd_shapes(seed), "odd 3"), name="odd dense"),
        replace(_named(odd_convolutions(seed), "odd 3"), name="odd convolution"),
        replace(_named(odd_recurrent(seed), "odd lstm 2"), name="odd LSTM"),
    ]
    return [replace(each, shuffle=False) for each in workloads]


def tiny():
    """One of each kind, with a last short batch, which a software adapter can bear."""
    dense = Workload("dense", 10, [5, 7, 3], "adam", 4, 2, classes=True)
    workloads = [
        dense,
        replace(dense, name="convolution", widths=[0, 3], picture=(6, 7, 2), filters=[3]),
        replace(dense, name="LSTM", widths=[0, 3], sequence=(3, 2), lstms=[5]),
        _transformer(10, (3, 2), 6, heads=2, blocks=1, batch=4),
    ]
    return [replace(each, shuffle=False) for each in workloads]
