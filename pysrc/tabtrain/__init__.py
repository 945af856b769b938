"""Tabtrain: train models in a browser tab, or on a desktop, with numpy.

__init__.pyi lists the public names, for type checkers and for this module. Each loads on first
use, because the page imports parts of this package without numpy.
"""

from functools import cache
from importlib import import_module


@cache
def _homes() -> dict[str, str]:
    """The module that each public name is imported from."""
    import ast

    with open(f"{__file__.rpartition('.')[0]}.pyi", encoding="utf-8") as stub:  # noqa: PTH123
        statements = ast.parse(stub.read()).body
    imports = (each for each in statements if isinstance(each, ast.ImportFrom))
    return {name.name: each.module for each in imports for name in each.names}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return __dir__()
    if name not in _homes():
        from tabtrain.core.keras_differences import no_such_name

        raise no_such_name(__name__, name)
    home = import_module(_homes()[name])
    is_module = hasattr(home, "__path__") and name.islower() and name not in vars(home)
    globals()[name] = import_module(f"{home.__name__}.{name}") if is_module else getattr(home, name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_homes())
