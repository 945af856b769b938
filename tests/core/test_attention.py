import re

from tabtrain.routes.console.page.examples import EXAMPLES


def test_the_consoles_attention_model_ends_each_line_with_its_animals_sound(capsys):
    names = {}
    exec(EXAMPLES["Attention writes text"], names)
    written = re.findall(r"^t.*", capsys.readouterr().out, re.MULTILINE)
    assert len(written) == 8
    assert len(set(written) & set(names["lines"])) >= 6
