"""The manual: the users' pages of docs/, as plain HTML that needs no script and no Python."""

import base64
import re
import sys
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tabtrain.builder.pages import template
from tabtrain.builder.snippets import self_contained
from tabtrain.resources import ROOT, SITE, sample_files
from tabtrain.routes.console.messages import LIBRARIES

_DOCS = ROOT / "docs"
_FOR_CONTRIBUTORS = "architecture"
_IN_THE_CONSOLE = {"tabtrain", "numpy", *LIBRARIES, *sys.stdlib_module_names}
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def _sources() -> dict[str, str]:
    """By name. The index is the README's table of pages."""
    sources = {path.stem: path.read_text(encoding="utf-8") for path in sorted(_DOCS.glob("*.md"))}
    del sources[_FOR_CONTRIBUTORS]
    contents = (ROOT / "README.md").read_text(encoding="utf-8").partition("\n## Manual\n")[2]
    rows = [row for row in re.findall(r"(?m)^\|.*", contents) if _FOR_CONTRIBUTORS not in row]
    return sources | {"index": "\n".join(["# Manual\n", *rows]).replace("](docs/", "](")}


def _anchor(heading: str) -> str:
    """As GitHub spells it, so that one link serves both."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _name_headings(tokens: list[Token]) -> Iterator[tuple[str, str, str]]:
    """Gives each an id, and yields its tag, id and text."""
    taken: list[str] = []
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(each.content for each in inline.children or ())
            repeats = taken.count(anchor := _anchor(text))
            taken.append(anchor)
            opening.attrs["id"] = unique = f"{anchor}-{repeats}" if repeats else anchor
            yield opening.tag, unique, text


def _resolve(inline: list[Token], pages: set[str]) -> None:
    """Pictures are embedded. A link to a file that only a checkout has becomes its text."""
    for at, token in enumerate(inline):
        if token.type == "image":
            picture = base64.b64encode((_DOCS / str(token.attrs["src"])).read_bytes()).decode()
            token.attrs["src"] = f"data:image/png;base64,{picture}"
        elif token.type == "link_open" and not re.match("https?:|#", str(token.attrs["href"])):
            file, mark, anchor = str(token.attrs["href"]).partition("#")
            if (name := file.removesuffix(".md")) in pages:
                token.attrs["href"] = f"{name}.html{mark}{anchor}"
            else:
                closing = next(each for each in inline[at:] if each.type == "link_close")
                token.hidden = closing.hidden = True


def _fence(renderer: Any, tokens: list[Token], at: int, options: Any, env: Any) -> str:
    block: str = type(renderer).fence(renderer, tokens, at, options, env)
    block = block.replace("<pre>", '<pre tabindex="0">', 1)  # so that keys can scroll it
    program = tokens[at].meta.get("program", "")
    if lacking := set(re.findall(r"(?m)^(?:from|import) (\w+)", program)) - _IN_THE_CONSOLE:
        block += f"<p>Run this on a desktop: the console has no {min(lacking)}.</p>\n"
    elif program:
        address = f"../#/console?code={quote(program, safe='')}"
        block += f'<p><a class="button" href="{address}">Open in the console</a></p>\n'
    return block


def _opens_here(code: str) -> bool:
    """Whether it is an address of the site, and names no file that an owner would have to add."""
    samples = "|".join(map(re.escape, sample_files()))
    setting = rf"sample=({samples})|(?!sample=|model=|notebook=)\w+=[a-z0-9]+"
    return bool(re.fullmatch(rf"#/\w*([?&]({setting}))*", code))


def _code(renderer: Any, tokens: list[Token], at: int, options: Any, env: Any) -> str:
    code: str = type(renderer).code_inline(renderer, tokens, at, options, env)
    if tokens[at].level or not _opens_here(tokens[at].content):  # it may be a link's text already
        return code
    return f'<a href="../{escape(tokens[at].content)}">{code}</a>'


_MARKDOWN.add_render_rule("fence", _fence)
_MARKDOWN.add_render_rule("code_inline", _code)
_MARKDOWN.add_render_rule("table_open", lambda *_: '<div class="table" tabindex="0"><table>\n')
_MARKDOWN.add_render_rule("table_close", lambda *_: "</table></div>\n")


def _page(source: str, pages: set[str]) -> str:
    tokens = _MARKDOWN.parse(source)
    (_, _, title), *headings = _name_headings(tokens)
    examples = [each for each in tokens if each.type == "fence" and each.info == "python"]
    programs = self_contained([each.content for each in examples])
    for example, program in zip(examples, programs, strict=True):
        example.meta["program"] = program
    for token in tokens:
        _resolve(token.children or [], pages)
    body = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    sections = [(anchor, text) for tag, anchor, text in headings if tag == "h2"]
    return template("manual.html").render(title=title, sections=sections, body=body)


def manual_files() -> dict[str, str]:
    """Each file's text, by its path in the site."""
    sources = _sources()
    files = {f"manual/{name}.html": _page(text, set(sources)) for name, text in sources.items()}
    styles = [SITE / "styles/0-tokens.css", SITE / "manual.css"]
    return files | {"manual/style.css": "".join(path.read_text("utf-8") for path in styles)}
