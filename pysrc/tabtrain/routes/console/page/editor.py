"""PyScript's CodeMirror, in the site's colours."""

from collections.abc import Callable
from typing import Any

from tabtrain.page import dom

# From the colours of CodeMirror's own highlighting to tokens, which follow the theme.
_TOKENS = {
    "#708": "accent",  # keywords
    "#219": "accent",  # True, False and None
    "#164": "validation",  # numbers
    "#a11": "test",  # strings
    "#e40": "test",  # f-strings and escapes
    "#00f": "train",  # definitions
    "#167": "train",  # class names
    "#940": "muted",  # comments
}
_THEME = {
    "&": {"color": "var(--ink)"},
    "&.cm-focused": {"outline": "none"},
    ".cm-scroller": {"font": "inherit", "overflow": "auto"},
    ".cm-content": {"padding": "10px 0", "caretColor": "var(--ink) !important"},
    ".cm-line": {"padding": "0 10px"},
    ".cm-gutters": {"background": "none", "border": "0", "color": "var(--muted)"},
    ".cm-lineNumbers .cm-gutterElement": {"minWidth": "28px"},
    ".cm-specialChar": {"color": "var(--problem)"},
}
# The notebook acts on these, so they must type nothing. Tab is left unbound, to move the focus on.
_RUN_KEYS = ("Ctrl-Enter", "Mod-Enter", "Shift-Enter")


def _is_file(drop: Any, view: Any) -> bool:
    """A dropped file is data for the folder. As text here, it would be stored in the draft."""
    return bool(drop.dataTransfer.files.length)


def _type_over(event: Any, view: Any) -> bool:
    """Replace a selection. The browser would use inline styles, which the policy refuses."""
    if event.inputType != "insertText" or not event.data:
        return False
    view.observer.flush()  # takes in a selection that was made just now
    if view.state.selection.main.empty and "\n" not in event.data:
        return False
    how = {"userEvent": "input", "scrollIntoView": True}
    view.dispatch(view.state.replaceSelection(event.data), dom.js_value(how))
    return True


class Editors:
    """Makes an editor for each cell. They share their extensions."""

    @classmethod
    async def load(cls, edited: Callable[[dom.Element, str], None]) -> "Editors":
        (core,) = await dom.js_import(getattr(dom.window.tabtrain.urls, "pyscript/core.js"))
        names = ("view", "state", "language", "commands", "python")
        loading = dom.js_value([getattr(core.codemirror, name) for name in names])
        return cls(list(await dom.window.Promise.all(loading)), edited)

    def __init__(self, modules: list[Any], edited: Callable[[dom.Element, str], None]) -> None:
        view, _, language, commands, python = modules
        self._editor = editor = view.EditorView
        colours = [
            {"tag": spec.tag, "color": f"var(--{_TOKENS[colour]})"}
            for spec in language.defaultHighlightStyle.specs
            if (colour := getattr(spec, "color", "")) in _TOKENS
        ]

        def updated(update: Any) -> None:
            if update.docChanged:
                edited(update.view.root.host, update.state.doc.toString())

        def named(label: str) -> Any:
            attributes = {"aria-label": label, "aria-describedby": "editor-keys", "tabindex": "0"}
            return editor.contentAttributes.of(dom.js_value(attributes))

        nothing = dom.callback(lambda view: True)
        keys = [{"key": key, "run": nothing} for key in _RUN_KEYS]
        handlers = {"drop": dom.callback(_is_file), "beforeinput": dom.callback(_type_over)}
        shared = [
            view.keymap.of(dom.js_value([*keys, *commands.defaultKeymap, *commands.historyKeymap])),
            view.highlightSpecialChars(),  # or a link could hide code behind invisible ones
            commands.history(),
            editor.lineWrapping,
            editor.theme(dom.js_value(_THEME)),
            editor.updateListener.of(dom.callback(updated)),
            editor.domEventHandlers(dom.js_value(handlers)),
        ]
        for_code = [
            view.lineNumbers(),
            python.python(),
            language.indentUnit.of("    "),
            language.indentOnInput(),
            language.bracketMatching(),
            language.syntaxHighlighting(language.HighlightStyle.define(dom.js_value(colours))),
        ]
        self._for_code = dom.js_value([*shared, *for_code, named("Python")])
        self._for_text = dom.js_value([*shared, named("Markdown")])

    def open(self, host: dom.Element, source: str, kind: str) -> Any:
        # The policy refuses a style element, but a shadow root can adopt a stylesheet.
        root = host.attachShadow(dom.js_value({"mode": "open"}))
        extensions = self._for_code if kind == "code" else self._for_text
        options = {"doc": source, "extensions": extensions, "parent": root, "root": root}
        return self._editor.new(dom.js_value(options))
