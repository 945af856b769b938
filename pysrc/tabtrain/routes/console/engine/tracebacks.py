"""Tracebacks that show only the user's own lines."""

import re
from collections.abc import Callable
from traceback import TracebackException, extract_tb

from tabtrain.routes.console.messages import NOT_YET

_MOST_FRAMES = 24
_TESTING = re.compile(r"\b(_?testing|unittest)\b")  # in the paths of numpy's, pandas's and Python's


def explain(error: BaseException, is_own: Callable[[str], bool]) -> str:
    """The error as Python prints it, without the frames of files for which is_own is false."""
    whole = TracebackException.from_exception(error, lookup_lines=False)
    waiting = [whole]
    while waiting:
        each = waiting.pop()
        own = [frame for frame in each.stack if is_own(frame.filename)]
        if len(own) > _MOST_FRAMES and len({frame.lineno for frame in own[-_MOST_FRAMES:-1]}) > 1:
            del own[_MOST_FRAMES // 2 : -_MOST_FRAMES // 2]  # Python folds only plain repeats
        each.stack[:] = own
        if each.__context__ and not any(is_own(f.filename) for f in each.__context__.stack):
            each.__suppress_context__ = True  # a library raised it and dealt with it
        waiting += filter(None, (each.__cause__, each.__context__, *(each.exceptions or ())))
    return "".join(whole.format())


def unmet_check(error: BaseException, is_own: Callable[[str], bool]) -> str | None:
    """The user's own failed assert, in a teacher's words. One inside a library is an error."""
    frames = extract_tb(error.__traceback__) if isinstance(error, AssertionError) else []
    own = [frame for frame in frames if is_own(frame.filename)]
    if not own or not (own[-1] is frames[-1] or _TESTING.search(frames[-1].filename)):
        return None
    hint = str(error).strip()
    return f"{NOT_YET} {hint}\n" if hint else f"{NOT_YET}\nLine {own[-1].lineno}: {own[-1].line}\n"
