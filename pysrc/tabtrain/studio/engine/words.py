"""The library's notes and numbers, as the page shows them."""

from collections.abc import Mapping

from tabtrain.errors import spell
from tabtrain.numbers import show_number
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.table import iso_date
from tabtrain.tables.writing.spelling import spell_measure

# Where the page has a control for an option.
_CONTROLS = {
    "keep": "tick it under “Train”",
    "drop": "untick it under “Train”",
    "kinds": "set its kind under “Train”",
    "model": "the “Model” setting",
    "task": "the “Task” setting",
    "split_by": "the “Split by” setting",
    "split_as": "the “Hold out” setting",
    "test_fraction": "the share of rows to test on",
    "sheet": "the “Sheet” setting",
    "encoding": "the “Encoding” setting",
    "separator": "the “Separator” setting",
    "header": "the “Header” setting",
    "header_row": "the “Header row” setting",
    "last_row": "the “Last row” setting",
    "skip_rows": "the “Skip rows” setting",
    "decimal": "the “Decimal mark” setting",
    "date_order": "the “Date order” setting",
    "missing": "the “Missing values” setting",
    "not_missing": "the “Not missing” setting",
}


def for_page(message: str | Exception, more_controls: Mapping[str, str] | None = None) -> str:
    controls = {**_CONTROLS, **(more_controls or {})}
    return spell(message, lambda option: controls.get(option.name, ""))


def show_cell(value: float) -> str:
    """A column's number, to six digits. It may be a year, so four digits are not grouped."""
    if abs(value) >= 1e9 or 0 < abs(value) < 1e-4:
        return show_number(value)
    text = f"{value:,.0f}" if abs(value) >= 1e4 else f"{value + 0.0:.6g}"
    return text.replace("-", "−")


def measure_text(value: float, form: ColumnFormat) -> str:
    """A number, date or duration of a column, for reading."""
    if form.kind == "date":
        return iso_date(value)[:10]
    return (form.clock and spell_measure(value, form)) or show_cell(value)
