"""What a file may import follows from its role, and its role from its path."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import tabtrain

PACKAGE = Path(tabtrain.__file__).parent
MODULES = {path.relative_to(PACKAGE).with_suffix("").parts: path for path in PACKAGE.rglob("*.py")}
PLAIN = {
    "assumptions",
    "errors",
    "numbers",
    "picture_limits",
    "resources",
    "score_words",
    "steps",
    "words",
}  # they need only the standard library
# The site's folders. One may import from those before it.
SITE = ("protocol", "page", "engine", "studio", "experiments", "routes")
MAY_IMPORT = {
    "plain": {"plain"},
    "library": {"plain", "library"},
    "messages": {"plain", "messages"},
    "page": {"plain", "messages", "page"},
    "worker": {"plain", "messages", "library", "worker"},
}
BELOW = {
    "modelfile": {"files"},
    "core": {"gpu", "modelfile"},
    "stats": {"core", "modelfile"},
    "drawn": {"core"},
    "downloads": {"drawn"},
    "parallel": {"core"},
    "tables": {"core", "files", "modelfile", "parallel", "stats"},
}
BROWSER = {"js", "pyodide", "pyscript", "pyodide_js"}
TOUCH_THE_BROWSER = {
    "page/dom",
    "protocol/port",
    "engine/web_workers",
    "engine/worker",
    "gpu/browser",
    "routes/console/engine/worker",
}


def role(module):
    if module[0] in PLAIN:
        return "plain"
    if module[0] in ("builder", "cli", "__main__"):
        return "tool"
    if module[0] not in SITE:
        return "library"
    if "page" in module or module[-1] == "route":
        return "page"
    return "worker" if "engine" in module else "messages"


def imports(module, for_types=True):
    tree = ast.parse(MODULES[module].read_text(encoding="utf-8"))
    for node in tree.body if not for_types else ():
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (tuple(f"{node.module}.{alias.name}".split(".")) for alias in node.names)


def own_module(name):
    """The file behind a dotted name, which may end in something that the file defines."""
    files = (name[1:], (*name[1:], "__init__"), name[1:-1], (*name[1:-1], "__init__"))
    return next((module for module in files if module in MODULES), name[1:])


EDGES = [
    (module, own_module(name))
    for module in MODULES
    for name in imports(module)
    if name[0] == "tabtrain"
]
RUNNING = {(module, own_module(name)) for module in MODULES for name in imports(module, False)}
# Two modules of one folder may name each other's types, as a widget and its view do.
DEPENDENCIES = [(a, b) for a, b in EDGES if (a, b) in RUNNING or a[:-1] != b[:-1]]


@pytest.mark.parametrize("kind", MAY_IMPORT)
def test_a_file_imports_only_what_its_role_allows(kind):
    edges = [edge for edge in EDGES if role(edge[0]) == kind]
    assert edges or kind == "plain"
    assert not [edge for edge in edges if role(edge[1]) not in MAY_IMPORT[kind]]


def test_what_the_page_loads_needs_no_numpy():
    loaded = [module for module in MODULES if role(module) in MAY_IMPORT["page"]]
    assert ("routes", "table", "route") in loaded
    assert not [module for module in loaded for name in imports(module) if name[0] == "numpy"]


def test_shared_code_knows_no_route_and_no_route_knows_another():
    within_site = [edge for edge in EDGES if edge[0][0] in SITE and edge[1][0] in SITE]
    assert not [(a, b) for a, b in within_site if SITE.index(b[0]) > SITE.index(a[0])]
    assert not [(a, b) for a, b in within_site if b[0] == "routes" and a[1] != b[1]]


@pytest.mark.parametrize("library", BELOW)
def test_a_library_imports_only_those_below_it(library):
    used = {imported[0] for module, imported in EDGES if module[0] == library}
    assert used
    assert used - PLAIN - {library} <= BELOW[library]


def cycle_in(edges):
    """Among the modules and packages that share a folder. Imports inside functions count too."""
    order = TopologicalSorter()
    for importer, imported in edges:
        if importer != imported:
            depth = next(
                at for at, (a, b) in enumerate(zip(importer, imported, strict=False), 1) if a != b
            )
            order.add("/".join(importer[:depth]), "/".join(imported[:depth]))
    try:
        order.prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_imports_run_one_way():
    assert cycle_in(DEPENDENCIES) is None


def test_a_cycle_between_packages_is_found_though_their_modules_have_none():
    backwards = ("tables", "features", "tfidf"), ("tables", "fitting", "blend", "boosting")
    assert {"tables/features", "tables/fitting"} <= {*cycle_in([*DEPENDENCIES, backwards])}


def test_only_a_thin_edge_touches_the_browser():
    touching = {
        "/".join(module) for module in MODULES for name in imports(module) if name[0] in BROWSER
    }
    assert touching == TOUCH_THE_BROWSER


def test_training_loads_no_heavy_library():
    code = """import sys, tabtrain as tt
tt.train(tt.datasets.load("iris"), "species", model="linear")
print(*{"pandas", "matplotlib", "bs4", "numpy.random"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
