"""The code that reproduces a line's run."""

from tabtrain.engine.scripts import optimizer_source
from tabtrain.experiments.line.engine.data import LineData
from tabtrain.experiments.line.messages import LineSetup


def line_script(
    setup: LineSetup, data: LineData, start: tuple[float, float], query: float | None
) -> str:
    lines = ["import numpy as np", "import tabtrain as tt", ""]
    if setup.sample:
        lines.append(f"table = tt.datasets.load({setup.sample!r})")
        lines += [
            f"{v} = table[{name!r}].values" for v, name in zip("xy", setup.columns, strict=True)
        ]
    else:
        lines += [f"x = np.array({data.x.tolist()})", f"y = np.array({data.y.tolist()})"]

    inputs, weight, bias = "x", f"{start[0]!r}", f"{start[1]!r}"
    unscale = []
    if setup.scaling != "none":
        scale = "x.std()" if data.scale != 1 else "1"
        lines.append(f"centre, scale = x.mean(), {scale}  # descent is quickest on centred x")
        inputs = "(x - centre) / scale"
        weight, bias = f"{weight} * scale", f"{bias} + {weight} * centre"
        unscale = ["m, b = m / scale, b - m / scale * centre"]

    optimizer = optimizer_source(setup.optimizer, setup.rate)
    lines.append("")
    if setup.batch >= len(data.x) and query is None:
        lines += [
            f'm = tt.variable({weight}, dtype="float64")',
            f'b = tt.variable({bias}, dtype="float64")',
            f"optimizer = {optimizer}",
            f"for step in range({setup.epochs}):",
            f"    optimizer.minimize(lambda: ((m * {inputs} + b - y) ** 2).mean())",
            "m, b = float(m), float(b)",
        ]
    else:
        lines += [
            f'model = tt.Sequential([tt.Dense(1)], seed={setup.seed}, dtype="float64")',
            f"model.set_weights([[[{weight}]], [{bias}]])",
            f'model.compile(optimizer={optimizer}, loss="mse")',
            f"model.fit({inputs}, y, epochs={setup.epochs}, batch_size={setup.batch}, "
            "verbose=False)",
            "m, b = (weights.item() for weights in model.get_weights())",
        ]
    lines += [*unscale, "", 'print(f"slope {m:.4f}")', 'print(f"intercept {b:.4f}")']
    lines.append('print(f"loss {np.mean((m * x + b - y) ** 2):.4g}")')
    if query is not None:
        lines.append(f'print(f"prediction {{m * {query!r} + b:.4f}}")')
    return "\n".join(lines)
