"""What default training may cost. Work is reckoned from shapes, and is never timed."""

from tabtrain.parallel import warm_up

# What the default model's folds may take together in the browser, for 16,000 rows. It grows as
# about the cube root of their number.
_NANOSECONDS, _USUAL_ROWS, _GROWTH = 6.2e9, 16_000, 0.3
_MOST_BUDGETED_ROWS = 200_000
FOLDS, MOST_CROSS_VALIDATED = 5, 6000
_FEW_ROWS = 1000  # with fewer, the learners stop long before their budget is spent


def budget(rows: int) -> float:
    return float(_NANOSECONDS * (min(rows, _MOST_BUDGETED_ROWS) / _USUAL_ROWS) ** _GROWTH)


def training_nanoseconds(rows: int) -> float:
    return budget(rows) * min(rows / _FEW_ROWS, 1)


def warm_up_for_training(rows: int) -> None:
    """So that workers start while the table is planned."""
    warm_up(
        training_nanoseconds(rows),
        "tabtrain.tables.job",
        "tabtrain.tables.fitting.blend.ensemble",
        items=FOLDS if rows < MOST_CROSS_VALIDATED else 2,  # else one fold's trees and network
    )
