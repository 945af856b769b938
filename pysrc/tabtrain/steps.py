"""Long work as a generator that yields the fraction done and returns its result."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[float, None, Result]


def finish(steps: Steps[Result]) -> Result:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: Result = stop.value
            return result


def within(steps: Steps[Result], low: float, high: float) -> Steps[Result]:
    """The same work, with its progress drawn between two fractions of a larger job."""
    while True:
        try:
            fraction = next(steps)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        yield min(low + (high - low) * fraction, high)
