import ast
import pickle
import re
from pathlib import Path

import tabtrain
from tabtrain.cli.terminal import spelled
from tabtrain.errors import Note, Option, TabtrainError, spell

NOTE = Note("Read '--keep' as text", Option("encoding", "utf-16"), ".")


def test_each_interface_spells_an_option_its_own_way():
    assert NOTE == "Read '--keep' as text (encoding='utf-16')."
    assert spelled(NOTE) == "Read '--keep' as text (--encoding utf-16)."
    assert spell(NOTE, lambda option: "") == "Read '--keep' as text."
    options = Note("a", Option("header", False), Option("date_order"), Option("kinds"))
    assert spelled(options) == "a (--no-header) (--date-order) (--kind)"


def test_options_survive_longer_messages_and_pickling():
    error = TabtrainError("In a: ", TabtrainError(NOTE).note)
    assert str(error) == f"In a: {NOTE}"
    assert spelled(pickle.loads(pickle.dumps(error))) == f"In a: {spelled(NOTE)}"


def test_library_prose_names_no_flag():
    package, found = Path(tabtrain.__file__).parent, []
    for path in package.rglob("*.py"):
        name = path.relative_to(package).as_posix()
        site = ("page/", "routes/", "studio/", "experiments/")  # where --x is a CSS variable
        script = ("exports/script.py", "exports/python/")  # which is a command too
        if name.startswith(("cli/", "builder/", "downloads/parts.py", *script, *site)):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found += [(name, flag) for flag in re.findall(r"(?<![\w-])--[a-z]+", node.value)]
    assert not found
