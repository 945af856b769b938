"""Markdown as HTML that can neither run script nor make a request. Its own HTML stays text."""

import re
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tabtrain.routes.console.page.outputs import Json, joined

_PARSER = MarkdownIt("js-default")  # CommonMark with tables, and without HTML
_EMBEDDED = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,")
_LINK = re.compile(r"(?i)https?://|mailto:|#/|manual/")
# Markdown would eat a formula's stars and backslashes, so private characters stand in for them.
_FORMULA = re.compile(r"(?<!\\)(\$\$((?!\n\n)[^`$])+\$\$|\$(?=\S)[^`$\n]+(?<=\S)\$(?!\d))")
_HIDDEN = {ord(mark): 0xF0000 + ord(mark) for mark in "*_\\|[]<>~\n"}
_SHOWN = {private: mark for mark, private in _HIDDEN.items()}


def _embedded(source: str, attachments: object) -> str | None:
    if source.startswith("attachment:") and isinstance(attachments, dict):
        try:
            ((kind, content), *_) = attachments[unquote(source.partition(":")[2])].items()
            source = f"data:{kind};base64,{joined(content)}"
        except (KeyError, AttributeError, ValueError):
            return None
    return source if _EMBEDDED.match(source) else None


def _confine(token: Token, attachments: object) -> None:
    if token.type == "image":
        if source := _embedded(str(token.attrs["src"]), attachments):
            token.attrs["src"] = source
        else:
            name = token.content or token.attrs["src"]
            token.type, token.content = "text", f"[A picture that is not in the notebook: {name}]"
    elif token.type == "link_open":
        address = str(token.attrs["href"])
        if not _LINK.match(address):  # a heading's anchor would be taken for a route
            token.attrs.clear()
        elif not address.startswith("#"):  # leaving the page would end Python
            token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    elif token.type.startswith("heading"):  # the page has the h1
        token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    elif style := token.attrs.pop("style", None):  # a column's; the policy refuses inline styles
        token.attrs["data-align"] = str(style).partition(":")[2]


def to_html(source: str, cell_fields: Json) -> str:
    tokens = _PARSER.parse(_FORMULA.sub(lambda formula: formula[0].translate(_HIDDEN), source))
    for block in tokens:
        for token in (block, *(block.children or ())):
            _confine(token, cell_fields.get("attachments"))
            token.content = token.content.translate(_SHOWN)
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))
