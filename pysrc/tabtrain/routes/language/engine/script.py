"""The sizes of model, and the code that reproduces a run."""

from typing import NamedTuple

from tabtrain.exports.resources import resource_text
from tabtrain.routes.language.messages import LanguageSetup, Write

STRETCHES = 8000  # of the text, in an epoch
HELD_OUT_LETTERS = 6144  # that the held-out loss is measured on
WRITTEN = 120  # letters
WARMUP = 30  # updates


class Size(NamedTuple):
    context: int
    width: int
    heads: int
    blocks: int
    batch: int
    report: int  # updates between looks at the model, which take the CPU

    def updates(self, epochs: int) -> int:
        return epochs * STRETCHES // self.batch


SIZES = {"small": Size(24, 64, 4, 2, 16, 100), "large": Size(64, 128, 4, 4, 32, 250)}


def language_script(setup: LanguageSetup, asked: Write, device: str) -> str:
    """The visitor's own words stay out of it, as it becomes a link."""
    size = SIZES[setup.size]
    text, prompt = "tt.datasets.story()", repr(asked.prompt)
    if setup.text is not None:
        text = 'open("text.txt", encoding="utf-8").read()  # add your text as this file'
        prompt = "text[:20]"
    shape = f"context={size.context}, width={size.width}, heads={size.heads}, blocks={size.blocks}"
    return f"""{resource_text(__package__, "transformer.py")}

text = {text}
letters, ids = encode(text)
cut = len(ids) * 9 // 10
x, y = examples(ids[:cut], {size.context}, {STRETCHES})
held_out = examples(ids[cut:], {size.context}, {HELD_OUT_LETTERS // size.context})

model = Transformer(len(letters), {shape}, seed={setup.seed})
rate = tt.CosineDecay({setup.rate}, {size.updates(setup.epochs)}, warmup_steps={WARMUP})
model.compile(tt.Adam(rate), "cross_entropy")
model.fit(x, y, epochs={setup.epochs}, batch_size={size.batch}, device={device!r})

print(f"held-out loss {{model.evaluate(*held_out):.2f}}")
prompt = [letters.index(each) for each in {prompt} if each in letters] or [ids[0]]
written = write(model, prompt, temperature={asked.temperature}, length={WRITTEN})
print("".join(letters[each] for each in [*prompt, *written]))"""
