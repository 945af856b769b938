"""The pipeline's sentences, reworded for a page that has controls in place of flags."""

import re

from tabtrain.errors import spell

_CONTROLS = {
    "with --keep": "by ticking it under “Columns”",
    "with --kind": "under “Columns”",
    "with --model network": "a hand-set network",
    "give --encoding": "change the encoding",
    "with --encoding": "by setting the encoding to",
    "--kind": "its kind",
    "--sheet": "the “Sheet” setting",
    "--encoding": "encoding",
    "--separator": "the “Separator” setting",
    "--no-header": "the “Header” setting",
    "--header": "the “Header” setting",
    "--decimal": "the decimal mark",
    "--date-order": "the date order",
    "--missing": "the “Missing values” setting",
}
_FLAGS = re.compile(rf"(?<![\w'-])({'|'.join(_CONTROLS)})\b")


# Where the page has a control for an option.
_PLACES = {
    "keep": "tick it under “Columns”",
    "drop": "untick it under “Columns”",
    "kinds": "set its kind under “Columns”",
    "model": "the “Model” setting",
    "sheet": "the “Sheet” setting",
    "encoding": "the “Encoding” setting",
    "separator": "the “Separator” setting",
    "header": "the “Header” setting",
    "decimal": "the “Decimal mark” setting",
    "date_order": "the “Date order” setting",
    "missing": "the “Missing values” setting",
}


def for_page(message: str | Exception) -> str:
    sentence = spell(message, lambda option: _PLACES.get(option.name, ""))
    return _FLAGS.sub(lambda flag: _CONTROLS[flag[1]], sentence)


def figure(value: float) -> str:
    """Six digits at most, and no grouping, which would make a year look like an amount."""
    return (f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0.0:.6g}").replace("-", "−")
