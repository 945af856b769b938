import re

from tabtrain.resources import SITE
from tabtrain.routes.console.page.notebook import from_file


def test_the_consoles_attention_model_ends_each_line_with_its_animals_sound(capsys):
    names = {}
    cells = from_file((SITE / "notebooks/attention.ipynb").read_bytes(), "attention").cells
    exec("\n".join(cell.source for cell in cells if cell.kind == "code"), names)
    written = re.findall(r"^t.*", capsys.readouterr().out, re.MULTILINE)
    assert len(written) == 8
    assert len(set(written) & set(names["lines"])) >= 6
