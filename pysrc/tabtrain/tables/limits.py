"""The largest table that is read. At these limits it fits in a browser tab's 2 GB."""

from tabtrain.errors import TabtrainError

MAX_BYTES = 200 * 2**20
MAX_COLUMNS = 2_000
MAX_ROWS = 5_000_000
MAX_CELLS = 20_000_000
MAX_ROW_BYTES = 8 * 2**20

# Titles, a header and a footer do not count against the limits until they are told from data.
SPARE_ROWS = 200


def check_size(size: int, subject: str = "The file is") -> None:
    """Refuse a file of this many bytes. Call it before loading them."""
    if size > MAX_BYTES:
        raise TabtrainError(
            f"{subject} {-(-size // 2**20):,} MB, and the limit is {MAX_BYTES // 2**20} MB. "
            "Save fewer rows or columns."
        )


def check_shape(rows: int, columns: int, spare_rows: int = 0) -> None:
    for count, limit, unit, remedy in (
        (columns, MAX_COLUMNS, "columns", "columns"),
        (rows - spare_rows, MAX_ROWS, "rows", "rows"),
        ((rows - spare_rows) * columns, MAX_CELLS, "cells", "rows or columns"),
    ):
        if count > limit:
            raise TabtrainError(
                f"The table has more than the limit of {limit:,} {unit}. "
                f"Save fewer {remedy}, and delete any stray cells far from the data."
            )
