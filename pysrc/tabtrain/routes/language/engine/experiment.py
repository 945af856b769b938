"""A transformer that learns a text, and writes as it goes."""

from collections.abc import Generator, Iterator
from typing import Any

import tabtrain as tt
from tabtrain.core.training import Training
from tabtrain.datasets import story
from tabtrain.engine.experiment import Experiment, panel, state_in_words
from tabtrain.engine.gpu_pace import Pacer, device_notice, why_no_gpu
from tabtrain.engine.plots import loss_chart
from tabtrain.errors import TabtrainError
from tabtrain.protocol.messages import Readouts, Request, RunState
from tabtrain.protocol.panels import Chart, Code, Grid, Panel, Prose
from tabtrain.routes.language.engine import script, views
from tabtrain.routes.language.engine.transformer import (
    Transformer,
    chances,
    encode,
    examples,
    write,
)
from tabtrain.routes.language.messages import LanguageSetup, Write
from tabtrain.words import listed

_LEAST_TEXT = 1000  # characters, so that a tenth is longer than the largest context
_KEPT_REPORTS = {0, 1, 2, 5, 10, 20, 50, 100, 200}  # whose writing stays on the page
_MEMORISED = 0.5  # nats by which the held-out loss exceeds the training loss


class Language(Experiment[LanguageSetup]):
    def __init__(self, setup: LanguageSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        memory.setdefault("asked", Write("", 1.0))
        self._size = script.SIZES[setup.size]
        self._training: Training | None = None
        self._why_no_gpu = ""
        self._device = "cpu"
        self._losses: list[float] = []
        self._held_out_losses: list[float] = []
        self._first_loss = 0.0
        self._samples: dict[int, str] = {}  # by report
        self._panels: dict[str, Panel] = {}
        self._answered: Write | None = None  # what those panels show

    def prepare(self) -> Iterator[object]:
        setup, size = self.setup, self._size
        text = story() if setup.text is None else setup.text
        if len(text) < _LEAST_TEXT:
            raise TabtrainError(
                f"Paste at least {_LEAST_TEXT:,} characters to learn from. There are {len(text):,}."
            )
        self._letters, ids = encode(text)
        if len(self._letters) == 1:
            raise TabtrainError("The text repeats one character, so there is nothing to guess.")
        self._first, cut = int(ids[0]), len(ids) * 9 // 10
        self._held_out = examples(ids[cut:], size.context, script.HELD_OUT_LETTERS // size.context)
        self.model = Transformer(len(self._letters), *size[:4], seed=setup.seed)
        rate = tt.CosineDecay(setup.rate, size.updates(setup.epochs), warmup_steps=script.WARMUP)
        self.model.compile(tt.Adam(rate), "cross_entropy")
        if setup.size == "large":
            self._why_no_gpu = why_no_gpu()
            self._device = "cpu" if self._why_no_gpu else "gpu"
        yield None
        x, y = examples(ids[:cut], size.context, script.STRETCHES)
        options: dict[str, Any] = {"batch_size": size.batch, "device": self._device}
        training = Training(self.model, x, y, epochs=setup.epochs, **options)
        self._first_loss = yield from self._held_out_loss()
        self._training = training
        yield from self._write()

    def _held_out_loss(self) -> Generator[bool, None, float]:
        (x, y), batch = self._held_out, self._size.batch
        losses: list[float] = []
        for start in range(0, len(x), batch):
            losses.append(self.model.evaluate(x[start : start + batch], y[start : start + batch]))
            yield False
        return sum(losses) / len(losses)

    def _write(self) -> Iterator[bool]:
        """Go on from the prompt, and show the first choice. A newer prompt makes this one moot."""
        asked: Write = self.memory["asked"]
        letters, written = self._letters, []
        ids = [letters.index(each) for each in asked.prompt if each in letters] or [self._first]
        for letter in write(self.model, ids, asked.temperature, script.WRITTEN):
            written.append(letter)
            yield False
            if asked != self.memory["asked"]:
                return
        prompt, rest = ("".join(letters[each] for each in part) for part in (ids, written))
        seen = prompt[-self._size.context :]
        shares = views.attention_of_last(self.model, ids[-len(seen) :])
        self._answered = asked
        self._panels = {
            "writing": Prose(prompt + rest),
            "chances": views.chances_chart(chances(self.model, ids, asked.temperature), letters),
            "attention": views.attention_grid(shares, seen),
            "looks": Prose(views.attention_in_words(shares, seen)),
        }
        if unknown := sorted(set(asked.prompt) - set(letters)):
            lacking = listed([f"“{views.visible(each)}”" for each in unknown], "or")
            said = f"The text has no {lacking}, so the model begins without that."
            self._panels["unknown"] = Prose(said)
        if (report := len(self._losses)) in _KEPT_REPORTS:
            self._samples.setdefault(report, rest)

    def answer(self, request: Request[Any]) -> Iterator[float]:
        self.memory["asked"] = request
        if self._training and request != self._answered:
            yield from self._write()

    def steps(self) -> Iterator[bool]:
        training, report = self._training, self._size.report
        assert training
        pacer, losses = Pacer(training), []
        while training.batches < self._size.updates(self.setup.epochs):
            pacer.advance(report)
            losses.append(training.batch_loss)
            if training.batches % report:
                yield False
                continue
            held_out_loss = yield from self._held_out_loss()
            self._losses.append(sum(losses) / len(losses))
            self._held_out_losses.append(held_out_loss)
            losses.clear()
            yield from self._write()
            yield True
        training.advance()

    def put_aside(self) -> None:
        if self._training:
            self._training.free_gpu()

    def is_live(self) -> bool:
        return False

    def progress(self) -> float:
        updates = self._training.batches if self._training else 0
        return updates / self._size.updates(self.setup.epochs)

    def status(self, state: RunState) -> str:
        if not self._training:
            return ""
        if state == "done" and self._held_out_losses[-1] - self._losses[-1] > _MEMORISED:
            return (
                "Finished. It does far better on the text that it learned from than on the last "
                "tenth: it is learning by heart. A longer text would help."
            )
        weights, letters = self.model.count_params(), len(self._letters)
        return f"{state_in_words(state)}. {weights:,} weights choose among {letters} characters."

    def readouts(self) -> Readouts:
        if not self._training:
            return {}
        readouts: Readouts = {"epoch": self._training.batches}
        readouts["val-loss"] = [self._first_loss, *self._held_out_losses][-1]
        if self._losses:
            readouts["loss"] = self._losses[-1]
        return readouts

    @panel("writing", "chances", "attention", "looks", "unknown")
    def prompt_panel(self, name: str) -> Panel | None:
        return self._panels.get(name)

    @panel("samples")
    def samples_panel(self) -> Grid | None:
        rows = [(f"{at * self._size.report:,}", text) for at, text in self._samples.items()]
        return Grid(("Updates", "What it wrote"), rows) if rows else None

    @panel("loss")
    def loss_panel(self) -> Chart | None:
        series = {"training": ("train", self._losses)}
        series["held out"] = "validation", self._held_out_losses
        updates = self._size.updates(self.setup.epochs)
        return loss_chart(series, updates, "updates", "cross-entropy", self._size.report)

    @panel("device")
    def device_panel(self) -> Prose | None:
        return device_notice(self._why_no_gpu, self._training)

    @panel("code")
    def code_panel(self) -> Code:
        return Code(script.language_script(self.setup, self.memory["asked"], self._device))


EXPERIMENT = Language
