"""A network that learns MNIST's digits, and reads the ones that are drawn for it."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from tabtrain.core import last_activation  # noqa: F401 (fetched with the route)
from tabtrain.core.activations import softmax
from tabtrain.core.arrays import Array
from tabtrain.core.functions import Probabilities
from tabtrain.core.layers.convolution import Conv2D
from tabtrain.core.layers.dense import Dense
from tabtrain.core.losses import cross_entropy
from tabtrain.core.training import Training
from tabtrain.datasets import packed_digits
from tabtrain.drawn.ink import as_image
from tabtrain.drawn.mnist import unpack
from tabtrain.engine.experiment import Experiment, lower_rate_advice, panel, state_in_words
from tabtrain.engine.plots import confusion_grid, loss_chart
from tabtrain.errors import DivergedError, TabtrainError
from tabtrain.protocol.messages import Readout, Readouts, Request, RunState
from tabtrain.protocol.panels import Chart, Code, Panel, Prose
from tabtrain.protocol.settings import Number
from tabtrain.resources import TEST_IMAGES, TRAINING_IMAGES
from tabtrain.routes.digits.engine import charts
from tabtrain.routes.digits.engine.convolution_charts import filters_chart, maps_charts
from tabtrain.routes.digits.engine.network import digits_model, digits_script, rate_schedule
from tabtrain.routes.digits.engine.speed import Pacer, why_no_gpu
from tabtrain.routes.digits.engine.teaching import teach
from tabtrain.routes.digits.messages import (
    DigitsSetup,
    DownloadNetwork,
    NetworkFile,
    ReadDigit,
    TeachDigit,
)
from tabtrain.stats.metrics import confusion_matrix
from tabtrain.steps import Steps

_BLOCK = 250  # test images scored in one slice
_IMAGE = Number("image", "The test image", None, 1, TEST_IMAGES)


class Digits(Experiment[DigitsSetup]):
    def __init__(self, setup: DigitsSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self.model, self._schedule = digits_model(setup), rate_schedule(setup)
        self._convolutions = [each for each in self.model.layers if isinstance(each, Conv2D)]
        self._tests_per_epoch = 2 if setup.filters else 4  # they cost a convolution more
        self._training: Training | None = None
        self._chosen, self._why_no_gpu = "cpu", ""
        self._curves: dict[Readout, list[float]] = {"loss": [], "test-loss": [], "accuracy": []}
        self._scores: dict[Readout, float] = {}
        self._first_loss = 0.0  # on the test images
        self._panels: dict[str, Panel | None] = {}  # made after each test, and not at every frame
        self._image: Array | None = None  # what is being read
        self._test_index: int | None = None  # its place among the test images
        self._probabilities: Array | None = None
        self._maps: dict[str, Chart] = {}
        self._taught: list[tuple[Array, int]] = []
        self._teaching_outcome = ""  # what came of teaching it the present digit

    def prepare(self) -> Iterator[object]:
        if "digits" not in self.memory:
            self.memory["digits"] = yield from unpack(packed_digits())
        self._train, self._test = train, _ = self.memory["digits"]
        self.model.build(train.inputs.shape[1])
        yield None
        setup = self.setup
        self._why_no_gpu = why_no_gpu() if setup.wants_gpu else ""
        if setup.wants_gpu and not self._why_no_gpu:
            self._chosen, self._tests_per_epoch = "gpu", 1  # its epochs are short
        self._training = Training(
            self.model, *train, epochs=setup.epochs, batch_size=setup.batch, device=self._chosen
        )
        self._pacer = Pacer(self._training)
        yield None
        yield from self._evaluate()
        self._first_loss = self._scores["test-loss"]

    def _device(self) -> str:
        training = self._training
        return training.history.device if training and training.batches else self._chosen

    def _test_logits(self) -> Generator[bool, None, Array]:
        images = self._test.inputs
        if self._device() == "gpu" and not why_no_gpu():
            with np.errstate(all="ignore"):
                probabilities = self.model.predict(images, device="gpu")
                logits: Array = np.log(np.maximum(probabilities, np.finfo(np.float32).tiny))
            return logits
        blocks = []
        for start in range(0, len(images), _BLOCK):
            with np.errstate(all="ignore"):
                block = self.model(images[start : start + _BLOCK])
            assert isinstance(block, Probabilities)
            blocks.append(block.logits.data)
            yield False
        return np.vstack(blocks)

    def _evaluate(self) -> Iterator[bool]:
        """Run the test images through the network, and draw the results."""
        logits, digits = (yield from self._test_logits()), self._test.targets
        with np.errstate(all="ignore"):
            probabilities, predicted = softmax.forward(logits), logits.argmax(axis=1)
            self._scores["test-loss"] = float(cross_entropy(digits, logits, from_logits=True))
            self._scores["accuracy"] = float((predicted == digits).mean())
            if not self._convolutions:
                first = next(each for each in self.model.layers if isinstance(each, Dense))
                self._panels["weights"] = charts.weights_chart(first.kernel.data)
        if self._has_learned():
            counts = confusion_matrix(digits, predicted, 10)
            self._panels["confusion"] = confusion_grid(counts, charts.DIGITS)
            self._panels["mistakes"] = charts.mistakes_chart(self._test, probabilities)
        self._classify()

    def _has_learned(self) -> bool:
        return bool(self._training and self._training.batches)

    def steps(self) -> Iterator[bool]:
        training = self._training
        assert training
        losses = []
        try:
            while not training.done:
                self._pacer.advance()
                losses.append(training.batch_loss)
                tests_due = training.batches * self._tests_per_epoch // training.batches_per_epoch
                if tests_due > len(self._curves["loss"]):
                    yield from self._evaluate()
                    # A GPU's slice tells only its last batch's loss.
                    means = training.history["loss"][-1:] if self._tests_per_epoch == 1 else losses
                    self._extend_curves(loss=sum(means) / len(means))
                    losses.clear()
                    if not training.done:
                        yield tests_due % self._tests_per_epoch == 0
                else:
                    yield False
        except DivergedError:
            yield from self._evaluate()
            raise DivergedError(
                "The run diverged: its steps were so long that the weights grew without bound. "
                f"{lower_rate_advice(self.setup.rate)}."
            ) from None

    def _extend_curves(self, loss: float) -> None:
        assert self._training
        curves, epochs, history = self._curves, self.setup.epochs, self._training.history
        self._scores["loss"] = loss
        for name, value in self._scores.items():
            curves[name].append(value)
        if len(history):  # a whole epoch's mean, as the code prints it
            self._scores["loss"] = history["loss"][-1]
        series = {"training": ("train", curves["loss"]), "test": ("test", curves["test-loss"])}
        step = 1 / self._tests_per_epoch
        self._panels["loss"] = loss_chart(series, epochs, "epoch", "cross-entropy", step)
        self._panels["accuracy"] = charts.accuracy_chart(curves["accuracy"], step, epochs)

    def put_aside(self) -> None:
        if self._training:
            self._training.free_gpu()

    def steps_per_second(self) -> float:
        return 1.5

    def first_and_latest_loss(self) -> tuple[float, float] | None:
        return (self._first_loss, self._scores["test-loss"]) if self._has_learned() else None

    def progress(self) -> float:
        return self._training.batches / self._schedule.decay_steps if self._training else 0.0

    def status(self, state: RunState) -> str:
        if "accuracy" not in self._scores:
            return "Unpacking the images…"
        if state == "done":
            right = round(self._scores["accuracy"] * TEST_IMAGES)
            said = f"Finished. It reads {right:,} of {TEST_IMAGES:,} unseen images correctly."
            if right < TEST_IMAGES / 2:
                said += " Try another learning rate, or more units."
            return said
        return (
            f"{state_in_words(state)}: {self.model.count_params():,} weights, "
            f"{TRAINING_IMAGES:,} images to learn from and {TEST_IMAGES:,} to test."
        )

    def readouts(self) -> Readouts:
        readouts: Readouts = {"epoch": self._training.epoch if self._training else 0}
        readouts.update(self._scores)
        if self._training:
            readouts["device"] = self._device().upper()
            if speed := self._pacer.pictures_per_second():
                readouts["speed"] = round(speed)
        if self._probabilities is not None:
            readouts["prediction"] = int(self._probabilities.argmax())
        return readouts

    def answer(self, request: Request[Any]) -> object:
        if isinstance(request, TeachDigit):
            return self._teach(request.digit)
        if isinstance(request, DownloadNetwork):
            return self._download(request.to)
        assert isinstance(request, ReadDigit)
        self._image = self._test_index = self._probabilities = None
        self._maps, self._teaching_outcome = {}, ""
        if request.strokes:
            self._image = as_image(request.strokes)
        elif number := _IMAGE.parse(request.image):
            self._test_index = int(number) - 1
            self._image = self._test.inputs[self._test_index]
        self._classify()
        return None

    def _classify(self) -> None:
        if self._image is None:
            return
        with np.errstate(all="ignore"):
            if self._convolutions:
                self._maps = maps_charts(self.model, self._image)
            if self._has_learned():
                self._probabilities = np.nan_to_num(self.model.predict(self._image)[0])

    def _teach(self, digit: int) -> Steps[None]:
        if self._image is None:
            self._teaching_outcome = "Write a digit on the pad first."
        elif self._test_index is not None:
            self._teaching_outcome = (
                "It must not learn from a test image, or the test would no longer be a fair one. "
                "Write a digit of your own."
            )
        elif not self._has_learned():
            self._teaching_outcome = "Train the network first."
        else:
            self._teaching_outcome, before = "Learning…", self._scores["accuracy"]
            # A second label for the same strokes corrects the first.
            others = [each for each in self._taught if not np.array_equal(each[0], self._image)]
            self._taught = [*others, (self._image, digit)]
            yield from teach(self.model, self._taught, self._train)
            for _ in self._evaluate():
                yield 1.0
            assert self._probabilities is not None
            self._teaching_outcome = (
                f"It now gives your {digit} a probability of {self._probabilities[digit]:.0%}. "
                f"Test accuracy was {before:.1%}, and is {self._scores['accuracy']:.1%}."
            )

    def _download(self, to: str) -> NetworkFile:
        from tabtrain.modelfile.export_formats import find_export

        if not self._has_learned():
            raise TabtrainError("Train the network first.")
        if to == "tabtrain":
            return NetworkFile("digits.tabtrain", self.model.to_bytes())
        export = find_export(to)
        name = f"digits{export.ending}"
        usage = export.usage(self.model, name.removesuffix(".zip"))
        return NetworkFile(name, export.download(self.model), usage)

    @panel("maps1", "pooled1", "maps2", "pooled2")
    def feature_maps_panel(self, name: str) -> Panel | None:
        return self._maps.get(name)

    @panel("filters1", "filters2")
    def filters_panel(self, name: str) -> Panel | None:
        layers = self._convolutions[int(name[-1]) - 1 :]
        return filters_chart(layers[0]) if layers and self.model.built else None

    @panel("device")
    def device_panel(self) -> Prose | None:
        if self._why_no_gpu:
            return Prose(f"It trains on the CPU, which can take minutes: {self._why_no_gpu}.")
        return Prose(self._training.notice) if self._training and self._training.notice else None

    @panel("taught")
    def taught_panel(self) -> Prose | None:
        return Prose(self._teaching_outcome) if self._teaching_outcome else None

    @panel("pad")
    def pad_panel(self) -> Chart | None:
        if self._image is None or self._test_index is None:
            return None
        return charts.image_chart(self._image, f"Test image {self._test_index + 1}.")

    @panel("seen")
    def seen_panel(self) -> Chart | None:
        if self._image is None:
            return None
        inked = np.count_nonzero(self._image > 0.5)
        return charts.image_chart(self._image, f"28 by 28 pixels, of which {inked} are inked.")

    @panel("chances")
    def probabilities_panel(self) -> Chart | None:
        return (
            None if self._probabilities is None else charts.probabilities_chart(self._probabilities)
        )

    @panel("reading")
    def reading_panel(self) -> Prose | None:
        if self._image is None:
            return None
        truth = ""
        if (index := self._test_index) is not None:
            truth = f"Test image {index + 1} is labelled {self._test.targets[index]}. "
        if self._probabilities is None:
            return Prose(f"{truth}The network knows no digits until you train it.")
        return Prose(f"{truth}The network reads {self._probabilities.argmax()}.")

    @panel("accuracy", "loss", "weights", "confusion", "mistakes")
    def test_result_panel(self, name: str) -> Panel | None:
        return self._panels.get(name)

    @panel("code")
    def code_panel(self) -> Code:
        return Code(digits_script(self.setup, self._device(), bool(self._taught)))


EXPERIMENT = Digits
