"""The notebooks that ship run, and their exercises can be solved."""

import re

import nbformat
import pytest

from tabtrain.resources import SITE
from tabtrain.routes.console.page.notebook import from_file
from tests.routes.console_support import Session

# What takes the place of each marked line's right-hand side.
SOLUTIONS = {
    "click-to-fit": [
        "((predicted - actual) ** 2).mean()",
        "predict(0.6)",
        "tt.tensor([0.25, 0.35, 0.55, 0.6, 0.05])",
    ],
    "tensors-and-descent": ["baskets @ prices", "value - rate * gradient", "0.02"],
    "one-neuron": ["model.predict([10]).item()", "1500", "[7, 4, 1, -2, -5, -8]"],
    "iris-with-adam": [
        "((species - species.mean()) ** 2).mean()",
        "'petal_width'",
        "(chances.argmax(axis=1) == species[held_back]).mean()",
    ],
    "forest-fire-network": [
        "(inputs - mean) / spread",
        "error(np.median(area[train]))",
        "np.expm1(logs)",
    ],
    "keras-lstm": [],
    "table-model": [],
    "pandas": [],
}  # tests/core/test_attention.py runs the one that is left
GAP = re.compile(r"(?m)^(\w+ = | +return ).*  # (your code here|change .*)$")


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("name", SOLUTIONS)
def test_each_check_fails_until_its_exercise_is_solved(name, tmp_path, monkeypatch):
    content = (SITE / f"notebooks/{name}.ipynb").read_text(encoding="utf-8")
    nbformat.validate(nbformat.reads(content, nbformat.NO_CONVERT))
    codes = [cell.source for cell in from_file(content.encode(), name).cells if cell.kind == "code"]
    monkeypatch.chdir(tmp_path)
    pupil, solver, solutions = Session(tmp_path), Session(tmp_path), iter(SOLUTIONS[name])
    for code in codes:
        is_exercise = bool(GAP.search(code))
        text = pupil.run(code)
        assert pupil.outcome == ("unmet" if is_exercise else "ran"), text
        if SOLUTIONS[name]:
            text = solver.run(GAP.sub(lambda gap: gap[1] + next(solutions), code))
            assert solver.outcome == ("passed" if is_exercise else "ran"), text
    assert not list(solutions)
