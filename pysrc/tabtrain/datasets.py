"""The sample tables: every CSV file in the data folder."""

from tabtrain.errors import TabtrainError
from tabtrain.resources import DATA
from tabtrain.tables.reading import ReadOptions, read_table, read_text
from tabtrain.tables.table import Table


def names() -> list[str]:
    return sorted(path.stem for path in DATA.glob("*.csv"))


def load(name: str, options: ReadOptions | None = None) -> Table:
    """One of `names()`, as a table that `tabtrain.train` takes."""
    if name not in names():
        raise TabtrainError(
            f"There is no sample table {name!r}. Choose from: {', '.join(names())}."
        )
    data = (DATA / f"{name}.csv").read_bytes()
    # Plain ASCII, as the lessons' tables are, needs no decoder, which is slow to import.
    return read_text(data.decode(), options) if data.isascii() else read_table(data, options)
