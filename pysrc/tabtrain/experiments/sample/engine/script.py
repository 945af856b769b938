"""The code that reproduces a run on a sample table."""

from collections.abc import Mapping

from tabtrain.engine.scripts import call_source
from tabtrain.experiments.sample.messages import SampleSetup


def table_script(setup: SampleSetup, row: Mapping[str, object] | None) -> str:
    lines = [
        "import tabtrain as tt",
        "",
        f"table = tt.datasets.load({setup.sample!r})",
        *call_source("network = tt.Network(", setup.network),
        *call_source(
            f"model = tt.train(\n    table,\n    target={setup.target!r},\n    model=network,",
            setup.options,
        ),
        "",
        "print(model.headline)",
        "for part, loss in model.scores.losses.items():",
        '    print(f"{part} loss {loss:.4g}")',
    ]
    if row:
        lines += [f"row = {dict(row)!r}", 'print("prediction", model.predict(row))']
    return "\n".join(lines)
