"""How a file that cannot be opened is refused. All that it says is untrusted."""

from collections.abc import Iterator
from contextlib import contextmanager

from tabtrain.errors import TabtrainError


def quoted(value: object) -> str:
    """A value from the file, short and free of control characters."""
    text = repr(value[:200] if isinstance(value, str) else value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def damaged(cause: str) -> TabtrainError:
    return TabtrainError(f"The model is damaged ({cause}). Use another copy, or save it again.")


@contextmanager
def reading(part: str, fault: str = "is malformed") -> Iterator[None]:
    """Whatever goes wrong inside means that this part is damaged."""
    try:
        yield
    except TabtrainError:
        raise
    except Exception as error:
        raise damaged(f"{part} {fault}") from error
