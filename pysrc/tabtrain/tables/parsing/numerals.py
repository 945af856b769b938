"""Cells as numbers: either decimal mark, grouped thousands, currency, percent and brackets."""

import math
import re
from functools import cache
from typing import NamedTuple

from tabtrain.tables.parsing.formats import ColumnFormat, DecimalMark
from tabtrain.tables.parsing.normalising import trim_cell

LONGEST_NUMERAL = 400  # characters: the largest float, written out, has 309 digits
_MONEY = (
    r"(?:(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[¢-¥₠-₿฿￥円元]|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR"
    r"|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|RUB|kr\.?|zł|Kč|Ft|Rs\.?|Fr\.)"
)
# fmt: off
CURRENCY_SIGNS = {
    "USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "￥": "¥", "円": "¥", "INR": "₹",
    "Rs": "₹", "BRL": "R$", "PLN": "zł", "CZK": "Kč", "HUF": "Ft", "RUB": "₽", "Fr": "CHF",
}
# fmt: on
# Not g, h, k, l, m or t, which are units.
FOOTNOTE = re.compile(
    r"(?<=[0-9%)])(?: ?[a-fp-su-z]| [a-fnp-su-z]{2,3}| ?[*†‡]{1,3}| ?[(\[]\w\w?[)\]])$"
)
SIGNS = (  # around the digits, which are written as 0, once spaces are removed
    rf"[-+]?{_MONEY}?0|{_MONEY}[-+]0|[-+]?0(?:{_MONEY}|%)|[-+]?%0|{_MONEY}?0-|0-{_MONEY}|0{_MONEY}-"
    rf"|{_MONEY}?\(0\)|\({_MONEY}0\)|\(0(?:{_MONEY}|%)\)|\(0\)(?:{_MONEY}|%)"
)
ZERO_DASH = rf"{_MONEY} *-[ ?]*|- *{_MONEY}"  # as accounting formats show zero
BOUND = re.compile(r"(?:([<>]=?|[≤≥≦≧]) ?|(?=.*\+$))(.+?) ?(\+?)")
SCALE = re.compile(r"(?:[kKMB]|[mb]n|m)(?![^\W\d_])")
POWERS = {"k": 3, "m": 6, "b": 9}
_PLAIN = ColumnFormat("number")
PLAIN_MARKS = str.maketrans(
    "−–\u00a0\u202f\u2009’０１２３４５６７８９．，－％", "--   '0123456789.,-%"
)


class Numeral(NamedTuple):
    """A number taken apart. All the cell's digits are here, in order."""

    negative: bool
    whole: str
    fraction: str
    exponent: str
    percent: bool
    bare: bool
    """Nothing but digits, as a code would be."""
    currency: str = ""
    power: int = 0
    """Of ten, for a percentage or a number such as 1.2k."""
    bound: str = ""
    """The sign of a censored value, as in <0.5 or 90+."""

    def value(self) -> float:
        """A strict bound moves by one in the place after the last digit, so that <0.5 is 0.49."""
        beyond = {"<": -1, ">": 1}.get(self.bound, 0) * (-1 if self.negative else 1)
        exponent = int(self.exponent or 0) + self.power - len(self.fraction) - 1
        size = float(f"{int(f'{self.whole}{self.fraction}0') + beyond}e{exponent}")
        return math.nan if math.isinf(size) else 0.0 - size if self.negative else size


@cache
def numeral_pattern(decimal: DecimalMark) -> re.Pattern[str]:
    groups = "[.' ]" if decimal == "," else "[,' ]"
    return re.compile(
        rf"""(?P<before>[^0-9]{{0,40}}?)(?=[{decimal}]?[0-9])
        (?P<whole>[0-9]*+
          |[1-9][0-9]{{0,2}}(?P<group>{groups})[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*
          |[1-9][0-9]?(?:(?![{decimal}]),[0-9][0-9])+,[0-9]{{3}})  # lakhs and crores
        (?:[{decimal}](?P<fraction>[0-9]*+))?
        (?:[eE](?P<exponent>[+-]?[0-9]{{1,4}}))?
        (?P<after>[^0-9]*)""",
        re.VERBOSE,
    )


def split_numeral(text: str, decimal: DecimalMark, form: ColumnFormat = _PLAIN) -> Numeral | None:
    text = trim_cell(text).removesuffix(form.unit)
    if len(text) > LONGEST_NUMERAL:
        return None
    if form.footnotes:
        text = FOOTNOTE.sub("", text)
    if not text.isascii():
        text = text.translate(PLAIN_MARKS)
    text = text.removeprefix("'")  # how a spreadsheet marks a number kept as text
    censored = BOUND.fullmatch(text) if form.edition > 2 else None
    text, bound = (censored[2], censored[1] or censored[3]) if censored else (text, "")
    match = numeral_pattern(decimal).fullmatch(text)
    if not match:
        zero = "-" in text and re.fullmatch(ZERO_DASH, text)
        return Numeral(False, "", "", "", False, False) if zero else None
    before, after, power = match["before"], match["after"], 0
    scale = SCALE.match(after) if form.edition > 1 else None
    if scale and (scale[0] in "kK" or (form.millions and (scale[0] != "m" or before))):
        after, power = after[scale.end() :], POWERS[scale[0][0].lower()]
    signs = f"{before}0{after}".replace(" ", "")
    if signs not in ("0", "-0") and not re.fullmatch(SIGNS, signs):
        return None
    currency = signs.strip("-+()0%.")
    currency = CURRENCY_SIGNS.get(currency, currency)
    if form.currency and currency not in ("", form.currency):
        return None
    return Numeral(
        negative="-" in signs or "(" in signs,
        whole=re.sub("[^0-9]", "", match["whole"]),
        fraction=match["fraction"] or "",
        exponent=match["exponent"] or "",
        percent="%" in signs,
        bare=text.isdigit() and not bound,
        currency=currency,
        power=power - 2 if "%" in signs or form.percent else power,
        bound=bound,
    )


def parse_number(text: str, decimal: DecimalMark, form: ColumnFormat = _PLAIN) -> float:
    """The nearest float, or NaN if the text is no finite number. 12% is 0.12."""
    numeral = split_numeral(text, decimal, form)
    return numeral.value() if numeral else math.nan
