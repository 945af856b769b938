"""Numbers as people type them and as they are shown to people."""

import math
import re

from tabtrain.errors import TabtrainError

_SMALLEST_WRITTEN_OUT = 1e-5  # nobody can count more zeros than these
_PLAIN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,. _])[0-9]{3}(\1[0-9]{3})*")
_SUM = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")


def parse_number(text: str, whole: bool = False) -> float | None:
    """A finite number, with a decimal point or comma, or None if the text is not one."""
    text = text.strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        if whole or grouped[2] or grouped[1] in " _":
            text = text.replace(grouped[1], "")
        elif grouped[1] == ",":
            readings = f"{text.replace(',', '')} or {text.replace(',', '.')}"
            raise TabtrainError(f"{text} could mean {readings}. Type one of those.")
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text) or not math.isfinite(value := float(text)):
        return None
    return None if whole and not value.is_integer() else value


def without_thousands(text: str) -> str:
    """For a sum of money, which has no three decimals: "1,000" and "1,250.50" lose their commas."""
    return text.replace(",", "") if _SUM.fullmatch(text.strip()) else text


def spell_number(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(value).removesuffix(".0")


def show_number(value: float, digits: int = 4) -> str:
    """For reading: `digits` decimals below 10, fewer above, and three digits of a small one."""
    size = abs(value)
    if not math.isfinite(value):
        return "–"
    if 1e9 <= size < 1e15:
        scale, word = (1e12, "trillion") if size >= 1e12 else (1e9, "billion")
        text = f"{value / scale:.4g} {word}"
    elif isinstance(value, int):
        text = f"{value:,}"
    elif size >= 1e15 or 0 < size < _SMALLEST_WRITTEN_OUT:
        text = f"{value:.2e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    elif 0 < size < 10 ** (1 - digits):
        text = f"{value:.{2 - math.floor(math.log10(size))}f}".rstrip("0")
    else:
        decimals = digits - math.floor(math.log10(max(size, 1)))
        text = f"{value + 0.0:,.{max(decimals, 0)}f}"
    return text.replace("-", "−")


def show_figures(value: float, figures: int = 3) -> str:
    """An estimate, to about this many significant figures and without trailing zeros."""
    if 1e-3 <= abs(value) < 1000 or not value:
        return f"{float(f'{value:.{figures}g}'):,g}".replace("-", "−")
    return show_number(value, figures - 1)
