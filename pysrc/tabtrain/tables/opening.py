"""Whatever a user passes as a table, as a Table."""

import os

from tabtrain.errors import TabtrainError
from tabtrain.files import read_file
from tabtrain.tables.reading import ReadOptions, check_size, read_table, table_from_columns
from tabtrain.tables.reading.limits import MAX_BYTES
from tabtrain.tables.table import Table


def open_table(source: object, options: ReadOptions) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(read_file(source, check_size, MAX_BYTES), options)
    if not hasattr(source, "items"):
        raise TabtrainError(
            "Expected a path, a DataFrame or a dict of columns as the table, "
            f"but got a {type(source).__name__}."
        )
    return table_from_columns(source, options)
