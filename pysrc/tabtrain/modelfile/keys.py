"""The key under which a record's field is stored, where that is not the field's name."""

from typing import NamedTuple


class StoredAs(NamedTuple):
    """As in `idf: Annotated[Array, StoredAs("strengths")]`, so that a rename is no new format."""

    key: str
