"""A table's model as one web page: its verdict, a form, and the JavaScript module."""

from html import escape
from string import Template
from urllib.parse import quote

from tabtrain.exports.javascript import to_javascript
from tabtrain.exports.javascript.literals import record
from tabtrain.exports.resources import resource_text
from tabtrain.score_words import show_share
from tabtrain.tables.form_values import (
    as_typed,
    mistake_opening,
    options_of,
    seen_values,
    typical_value,
)
from tabtrain.tables.model import Model
from tabtrain.tables.parsing.formats import ColumnFormat
from tabtrain.tables.predicting.inputs import Input


def _unit(form: ColumnFormat) -> str:
    return "" if form.percent else form.unit or form.currency


def _shortened(value: float) -> float:
    """To six digits, but never by changing those before the decimal mark."""
    return float(f"{value:.6g}" if abs(value) < 1e6 else round(value))


def _seen(each: Input) -> str:
    """As HTML."""
    ends = (e if isinstance(e, str) else _shortened(e) for e in seen_values(each))
    low, high = (escape(as_typed(each, end).partition("T")[0]) for end in ends)
    return f"Seen from <span>{low}</span> to <span>{high}</span> {escape(_unit(each.format))}"


def _control(each: Input, key: str) -> str:
    start = as_typed(each, typical_value(each))
    if each.vocabulary:
        return f'<textarea id="{key}" rows="3"></textarea>'
    if options := options_of(each):
        listed = "".join(
            f'<option value="{escape(value)}"{" selected" * (value == start)}>{escape(label)}'
            for value, label in options
        )
        return f'<select id="{key}">{listed}</select>'
    box = f'<input id="{key}" value="{escape(start)}" spellcheck="false"'
    if each.has_levels:
        listed = "".join(f'<option value="{escape(level)}">' for level in each.levels if level)
        return f'{box} list="{key}-levels"><datalist id="{key}-levels">{listed}</datalist>'
    return f'{box} aria-describedby="{key}-seen"><small id="{key}-seen">{_seen(each)}</small>'


def _field(at: int, each: Input) -> str:
    key = f"field-{at}"
    return f'<div><label for="{key}">{escape(each.name)}</label>{_control(each, key)}</div>'


def _verdict(model: Model) -> str:
    parts = {name: getattr(model.verdict, name) for name in ("opening", "drivers", "leak")}
    return "\n".join(
        f'<p class="{name}">{escape(text)}</p>' for name, text in parts.items() if text
    )


def _about(model: Model) -> str:
    """What stands under an answer that has no range."""
    if not model.classes:
        return "Too few rows were set aside to give a range."
    if model.threshold is None:
        return ""
    positive, share = model.classes[model.positive], show_share(model.threshold)
    return f"The answer is “{positive}” whenever its chance is {share} or more."


def write(model: Model, title: str = "") -> list[bytes]:
    inputs, form = model.inputs, model.target_format or ColumnFormat("number")
    unit = "" if model.classes else _unit(form)
    facts = record(
        typical=[*map(typical_value, inputs)],
        starts=[as_typed(each, typical_value(each)) for each in inputs],
        mistakes=[mistake_opening(each) if each.is_measure else "" for each in inputs],
        timeFormat=model.predictor.target.time_format,
        hasDecimalComma=form.decimal == ",",
        about=_about(model),
    )
    page = Template(resource_text(__name__, "page.html")).substitute(
        title=escape(title.strip() or f"Predict {model.target}"),
        target=escape(f"{model.target}, in {unit}" if unit else model.target),
        verdict=_verdict(model),
        fields="\n".join(_field(at, each) for at, each in enumerate(inputs)),
        module=to_javascript(model),
        facts=facts,
        form=resource_text(__name__, "form.js"),
    )
    return [page.encode(errors="replace")]


def usage(model: Model, path: str) -> str:
    return (
        "<!-- Open the file in a browser, or e-mail it. To show it in a page of your own: -->\n"
        f'<iframe src="{quote(path)}" title="Prediction form" width="100%" height="720"></iframe>'
    )
