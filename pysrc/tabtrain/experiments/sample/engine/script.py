"""The code that reproduces a run on a sample table."""

from collections.abc import Mapping

from tabtrain.engine.scripts import call_source
from tabtrain.experiments.sample.messages import SampleRecipe


def table_script(recipe: SampleRecipe, row: Mapping[str, object] | None) -> str:
    lines = [
        "import tabtrain as tt",
        "",
        f"table = tt.datasets.load({recipe.sample!r})",
        *call_source("network = tt.Network(", recipe.network),
        *call_source(
            f"model = tt.train(\n    table,\n    target={recipe.target!r},\n    model=network,",
            recipe.options,
        ),
        "",
        "print(model.headline)",
        "for part, loss in model.scores.losses.items():",
        '    print(f"{part} loss {loss:.4f}")',
    ]
    if row:
        lines += [f"row = {dict(row)!r}", 'print("prediction", model.predict(row))']
    return "\n".join(lines)
