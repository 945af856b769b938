"""What default training is about to cost, so that workers can start while the table is planned."""

from tabtrain.parallel import warm_up

_USUAL_ROWS, _USUAL_NANOSECONDS = 2000, 5e9
_GROWTH = 0.3  # beyond those rows, the time grows as this power of their number


def training_nanoseconds(rows: int) -> float:
    size = rows / _USUAL_ROWS
    return float(_USUAL_NANOSECONDS * min(size, size**_GROWTH))


def warm_up_for_training(rows: int) -> None:
    warm_up(training_nanoseconds(rows), "tabtrain.tables.job")
