"""Runs modules from their text, each in its own namespace and apart from any installed Tabtrain.

An exported script begins with this file's code.
"""

import builtins
import sys
from types import ModuleType
from typing import Any


class Runtime:
    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources
        self._modules: dict[str, ModuleType] = {}

    def __getitem__(self, name: str) -> ModuleType:
        if name not in self._modules:
            module = self._modules[name] = ModuleType(f"{__name__}.{name}")
            sys.modules[module.__name__] = module  # where dataclasses and pickle look
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            exec(compile(self._sources[name], f"<{name}>", "exec"), vars(module))
        return self._modules[name]

    def _import(
        self, name: str, own: Any = None, local: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if name not in self._sources:
            if name.partition(".")[0] == "tabtrain":
                raise ModuleNotFoundError(name, name=name)
            return builtins.__import__(name, own, local, fromlist, level)
        for each in fromlist or ():
            if f"{name}.{each}" in self._sources:
                setattr(self[name], each, self[f"{name}.{each}"])
        return self[name]
