"""What the site takes from inside its pinned parts. An upgrade that moves any of it fails here."""

import json
import re

import pytest

from tabtrain.builder import pyscript
from tabtrain.downloads.parts import PARTS, PYTHON_RELEASE
from tabtrain.errors import TabtrainError
from tabtrain.resources import SITE

# Who relies on it: the part, its file, and the text that must be in that file.
RELIED_ON = {
    "runtime.mjs hears of a crash through pyodide._api.on_fatal": (
        ("pyodide", r"pyodide\.asm\.mjs", r"API\.on_fatal\b")
    ),
    "runtime.mjs turns stack switching off by deleting WebAssembly.Suspending": (
        ("pyodide", r"pyodide\.asm\.mjs", r'"Suspending" ?in WebAssembly')
    ),
    "runtime.mjs hands over the compiled module through WebAssembly.instantiateStreaming": (
        ("pyodide", r"pyodide\.mjs", r"await WebAssembly\.instantiateStreaming\(")
    ),
    "runtime.mjs answers the global fetch of pyodide.asm.wasm and of the standard library": (
        ("pyodide", r"pyodide\.mjs", r"\{response:fetch\(")
    ),
    "console.mjs hears of closed files through Emscripten's FS.trackingDelegate": (
        ("pyodide", r"pyodide\.asm\.mjs", r'trackingDelegate\["onCloseFile"\]')
    ),
    "the console's editor calls CodeMirror's view.observer.flush()": (
        ("pyscript", r"dist/codemirror_view.*\.js", r"\.observer\.flush\(\)")
    ),
}


@pytest.mark.parametrize("use", RELIED_ON)
def test_a_private_api_is_still_there(use):
    part, file, text = RELIED_ON[use]
    (content,) = PARTS[part].files(file).values()
    found = bool(re.search(text, content.decode()))
    assert found, f"{PARTS[part].label} has changed, and {use}"


def test_an_edit_to_pyscript_that_no_longer_applies_stops_the_build(monkeypatch):
    monkeypatch.setitem(pyscript._NO_DATABASES, b"text from another release", b"")
    with pytest.raises(TabtrainError, match=r"bring builder/pyscript\.py up to date"):
        pyscript.pyscript_files()


def test_the_build_s_python_and_abi_are_those_of_the_pinned_pyodide():
    (lock,) = PARTS["pyodide"].files("pyodide-lock.json").values()
    pinned = json.loads(lock)["info"]
    assert pinned["python"] == PYTHON_RELEASE
    assert f'abi_version: "{pinned["abi_version"]}"' in (SITE / "runtime.mjs").read_text()
