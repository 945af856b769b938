"""Long work as a generator that yields the fraction done and returns its result.

Work of several parts is `@staged`, and names each part that takes a while with `stage`. Whatever
else it yields from only keeps it responsive, and leaves the fraction where it is.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import wraps
from typing import ParamSpec, Self, TypeVar

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Steps = Generator[float, None, Result]


class Fraction(float):
    """How much of some staged work is done, and the name of the stage that it is in."""

    stage = ""

    @classmethod
    def of(cls, value: float, stage: str) -> Self:
        self = cls(value)
        self.stage = stage
        return self


class _Advance(Fraction):
    """What a stage has added since its last step."""


def finish(steps: Steps[Result], show: Callable[[float], object] = float) -> Result:
    """Run them to the end. `show` is given each fraction."""
    while True:
        try:
            show(next(steps))
        except StopIteration as stop:
            result: Result = stop.value
            return result


def stage(name: str, share: float, steps: Steps[Result]) -> Steps[Result]:
    """A part of some `@staged` work. The shares of its parts add up to about 1."""
    done = 0.0
    yield _Advance.of(0, name)
    with closing(steps):
        while True:
            try:
                fraction = next(steps)
            except StopIteration as stop:
                result: Result = stop.value
                break
            if done < fraction <= 1:
                yield _Advance.of(share * (fraction - done), name)
                done = fraction
            else:
                yield 0.0
    yield _Advance.of(share * (1 - done), name)
    return result


def staged(work: Callable[Arguments, Steps[Result]]) -> Callable[Arguments, Steps[Result]]:
    @wraps(work)
    def steps(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Steps[Result]:
        done = Fraction()
        with closing(work(*arguments, **keywords)) as parts:
            del arguments, keywords  # the work may let go of a large one
            while True:
                try:
                    step = next(parts)
                except StopIteration as stop:
                    result: Result = stop.value
                    return result
                if type(step) is _Advance:
                    done = Fraction.of(min(done + step, 1), step.stage)
                yield done

    return steps
