"""Python that repeats what the page did. Names appear only inside string literals."""

from collections.abc import Mapping

from tabtrain.engine.scripts import call_source
from tabtrain.tables.recipe import Network, Recipe

_PRINTS = ("print(model.verdict)", "print(model.headline)")


class _Expression(str):
    """Written into the script as it is, where other text is quoted."""

    def __repr__(self) -> str:
        return str(self)


def _changed(settings: Recipe | Network, default: Recipe | Network) -> dict[str, object]:
    return {name: value for name, value in vars(settings).items() if value != vars(default)[name]}


def training_script(file: str, reading: Mapping[str, object], recipe: Recipe) -> str:
    lines, options = ["import tabtrain as tt", ""], _changed(recipe, Recipe(""))
    if isinstance(recipe.model, Network):
        lines += call_source("network = tt.Network(", _changed(recipe.model, Network()))
        options["model"] = _Expression("network")
    lines += call_source(f"model = tt.train(\n    {file!r},", options | dict(reading))
    return "\n".join([*lines, *_PRINTS])


def console_script(table_file: str, reading: Mapping[str, object], model_file: str) -> str:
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
        lines += ["", f"model = tt.load({model_file!r})", *_PRINTS]
    if table_file and model_file:
        lines.append("print(model.predict(table.take(range(min(table.rows, 10)))))")
    return "\n".join(lines)
