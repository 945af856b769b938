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
    "&": {"height": "100%", "color": "var(--ink)"},
    "&.cm-focused": {"outline": "none"},
    ".cm-scroller": {"font": "inherit", "overflow": "auto"},
    ".cm-content": {"padding": "10px 0", "caretColor": "var(--ink) !important"},
    ".cm-gutters": {"background": "none", "border": "0", "color": "var(--muted)"},
    ".cm-lineNumbers .cm-gutterElement": {"minWidth": "32px", "paddingRight": "8px"},
    ".cm-specialChar": {"color": "var(--problem)"},
}
# Tab is left unbound, so that it moves the focus on.
_RUN_KEYS = ("Ctrl-Enter", "Mod-Enter")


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


class Editor:
    def __init__(
        self, host: dom.Element, edited: Callable[[str], None], run: Callable[[], None]
    ) -> None:
        self._host, self._edited, self._run = host, edited, run
        self._view: Any = None

    async def load(self) -> None:
        (core,) = await dom.js_import(getattr(dom.window.tabtrain.urls, "pyscript/core.js"))
        names = ("view", "state", "language", "commands", "python")
        loading = dom.js_value([getattr(core.codemirror, name) for name in names])
        view, state, language, commands, python = await dom.window.Promise.all(loading)
        editor = view.EditorView
        colours = [
            {"tag": spec.tag, "color": f"var(--{_TOKENS[colour]})"}
            for spec in language.defaultHighlightStyle.specs
            if (colour := getattr(spec, "color", "")) in _TOKENS
        ]
        run = dom.callback(self._run_key)
        keys = [{"key": key, "run": run} for key in _RUN_KEYS]
        attributes = {"aria-label": "Python", "aria-describedby": "editor-keys", "tabindex": "0"}
        handlers = {"drop": dom.callback(_is_file), "beforeinput": dom.callback(_type_over)}
        self._state = state.EditorState
        self._extensions = [
            view.keymap.of(dom.js_value([*keys, *commands.defaultKeymap, *commands.historyKeymap])),
            view.lineNumbers(),
            view.highlightSpecialChars(),  # or a link could hide code behind invisible ones
            commands.history(),
            python.python(),
            language.indentUnit.of("    "),
            language.indentOnInput(),
            language.bracketMatching(),
            language.syntaxHighlighting(language.HighlightStyle.define(dom.js_value(colours))),
            editor.lineWrapping,
            editor.theme(dom.js_value(_THEME)),
            editor.contentAttributes.of(dom.js_value(attributes)),
            editor.updateListener.of(dom.callback(self._updated)),
            editor.domEventHandlers(dom.js_value(handlers)),
        ]
        # The policy refuses a style element, but a shadow root can adopt a stylesheet.
        root = self._host.attachShadow(dom.js_value({"mode": "open"}))
        self._view = editor.new(dom.js_value({"parent": root, "root": root}))

    def show(self, code: str) -> None:
        """With a new history, so that Undo cannot carry one program into another."""
        if self._view:
            options = {"doc": code, "extensions": self._extensions}
            self._view.setState(self._state.create(dom.js_value(options)))

    def _run_key(self, view: Any) -> bool:
        self._run()
        return True

    def _updated(self, update: Any) -> None:
        if update.docChanged:
            self._edited(update.state.doc.toString())
