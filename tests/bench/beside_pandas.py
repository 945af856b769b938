"""Where Tabtrain's reading of a clean CSV file differs from pandas's."""

import io
from functools import partial

import numpy as np
import pandas as pd

from tabtrain.errors import TabtrainError
from tabtrain.tables.reading import ReadOptions, read_table


def _changed(column, theirs, typed):
    """Marks the cells that are blanked, given another number, or merged with another text."""
    blanked = column.is_missing & theirs.notna().to_numpy() & (typed != "").to_numpy()
    if theirs.dtype.kind in "if":
        blanked &= np.isfinite(theirs.to_numpy(float))
        if column.kind == "number":
            return blanked | (~column.is_missing & ~np.isclose(column.values, theirs, 1e-9, 0))
    # Dates and times are spelled in many ways, so only distinct cells that became one count.
    cells = pd.DataFrame({"ours": column.values, "theirs": theirs, "typed": typed})
    cells = cells[~column.is_missing & theirs.notna().to_numpy()]
    spellings = cells.groupby("ours")["theirs" if theirs.dtype.kind in "if" else "typed"]
    merged = spellings.transform("nunique") > 1
    return blanked | merged.reindex(theirs.index, fill_value=False).to_numpy()


def differences(data):
    """A sentence for each of "dropped", "changed" and "asked" that applies."""
    # pandas leaves a carriage return in a cell unquoted, and would then take it for a row's end.
    read = partial(pd.read_csv, lineterminator="\n", low_memory=False)
    theirs = read(io.BytesIO(data))
    typed = read(io.BytesIO(data), dtype=str, keep_default_na=False)
    typed = typed.apply(lambda cells: cells.str.strip())
    filled = (typed != "").any(axis=1)
    theirs, typed = (each[filled].reset_index(drop=True) for each in (theirs, typed))
    try:
        table = read_table(data, ReadOptions(allow_ambiguous=True))
    except TabtrainError as error:
        return {"dropped": f"refused: {error}"}
    found = {"asked": table.ambiguities[0].text} if table.ambiguities else {}
    if (table.rows, len(table.columns)) != theirs.shape:
        shape = f"{table.rows} by {len(table.columns)}, not {len(theirs)} by {theirs.shape[1]}"
        return found | {"dropped": f"{shape}: {table.skipped[:3]}"}
    for at, column in enumerate(table.columns):
        changed = _changed(column, theirs.iloc[:, at], typed.iloc[:, at])
        if changed.any():
            example = typed.iloc[changed.argmax(), at]
            return found | {"changed": f"{changed.sum()} in {column.name}, such as {example!r}"}
    return found
