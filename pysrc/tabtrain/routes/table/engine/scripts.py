"""Python that repeats what the page did. Names appear only inside string literals."""

from collections.abc import Mapping
from dataclasses import fields

from tabtrain.engine.scripts import call_source
from tabtrain.tables.recipe import Network, Recipe


class _Source(str):
    def __repr__(self) -> str:
        return str(self)


def _changed(settings: Recipe | Network, usual: Recipe | Network) -> dict[str, object]:
    given = {each.name: getattr(settings, each.name) for each in fields(settings)}
    return {name: value for name, value in given.items() if value != getattr(usual, name)}


def training_script(file: str, reading: Mapping[str, object], recipe: Recipe) -> str:
    lines, options = ["import tabtrain as tt", ""], _changed(recipe, Recipe(""))
    if isinstance(recipe.model, Network):
        lines += call_source("network = tt.Network(", _changed(recipe.model, Network()))
        options["model"] = _Source("network")
    lines += call_source(f"model = tt.train(\n    {file!r},", options | dict(reading))
    return "\n".join([*lines, "print(model.headline)"])


def console_script(
    table_file: str | None, reading: Mapping[str, object], model_file: str | None
) -> str:
    lines = ["import tabtrain as tt"]
    if table_file:
        options = ", ".join(f"{name}={value!r}" for name, value in reading.items())
        lines += [
            "from tabtrain.tables.opening import open_table",
            "from tabtrain.tables.reading import ReadOptions",
            "",
            f"table = open_table({table_file!r}, ReadOptions({options}))",
            'print(table.rows, "rows of", table.names)',
        ]
    if model_file:
        lines += ["", f"model = tt.load({model_file!r})", "print(model.headline)"]
    if table_file and model_file:
        lines.append("print(model.predict(table.take(range(min(table.rows, 10)))))")
    return "\n".join(lines)
