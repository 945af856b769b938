"""The user's own pictures, through the same training as on the command line."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabtrain.engine.experiment import Experiment, tracked
from tabtrain.errors import TabtrainError
from tabtrain.exports.registry import EXPORTS
from tabtrain.modelfile import envelope
from tabtrain.pictures.backbone import FEATURES, load_backbone
from tabtrain.pictures.training import teach
from tabtrain.protocol.messages import Readouts, Request, RunState
from tabtrain.protocol.panels import Code, Panel, Prose
from tabtrain.routes.pictures import messages as asked
from tabtrain.routes.pictures.engine.results import Result, guess, opened_result, trained_result
from tabtrain.routes.pictures.engine.workspace import Workspace, look_at
from tabtrain.routes.pictures.messages import PROJECT_FILE, PicturesSetup
from tabtrain.studio.messages import Export, ForgetModel, MakeReport, OpenModel, Transfer

_CODE = f"""import tabtrain as tt

# "Save the pictures" makes this file. A folder with a subfolder per class works too.
model = tt.train("{PROJECT_FILE}")
print(model.headline)
model.save("pictures.tabtrain")"""


class Teaching(Experiment[PicturesSetup]):
    def __init__(self, setup: PicturesSetup, memory: dict[str, Any]) -> None:
        super().__init__(setup, memory)
        self._workspace: Workspace = memory.setdefault("workspace", Workspace())
        self._fraction = 0.0

    def prepare(self) -> Iterator[None]:
        if self.setup.has_backbone:
            load_backbone()
        yield

    def steps(self) -> Iterator[bool]:
        labelling = self.setup.labelling
        if len(labelling.classes) < 2:
            raise TabtrainError("Give at least two classes some pictures first.")
        features = np.empty((len(labelling.pictures), FEATURES), np.float32)
        for row, number in enumerate(labelling.pictures):
            features[row] = self._workspace.features[number]
        labels, recordings = np.array(labelling.labels), np.array(labelling.recordings)
        taught = yield from tracked(
            teach(features, labels, recordings, labelling.classes), self._set_fraction
        )
        self._workspace.result, self._fraction = trained_result(taught, labelling), 1.0

    def _set_fraction(self, fraction: float) -> None:
        self._fraction = fraction

    def progress(self) -> float:
        return self._fraction

    def _is_outdated(self) -> bool:
        result = self._workspace.result
        return bool(result and result.labelling and result.labelling != self.setup.labelling)

    def status(self, state: RunState) -> str:
        if state != "idle":
            return {"running": "Training…", "paused": "Paused."}.get(state, "Finished.")
        if self._workspace.result and not self._is_outdated():
            return ""
        ready = len(self.setup.labelling.classes) > 1
        return "Ready. Press Train." if ready else "Give two or more classes some pictures."

    def readouts(self) -> Readouts:
        result = self._workspace.result
        return {"accuracy": result.model.scores.accuracy} if result and result.model.scores else {}

    def view(self, name: str) -> Panel | None:
        if name == "code":
            return Code(_CODE)
        if name == "stale" and self._is_outdated():
            return Prose("The classes have changed since this model was trained. Train it again.")
        return self._workspace.result.panels.get(name) if self._workspace.result else None

    def _finished(self) -> Result:
        if self._workspace.result is None:
            raise TabtrainError("There is no model yet. Train one, or open a model file.")
        return self._workspace.result

    def answer(self, request: Request[Any]) -> object:
        workspace = self._workspace
        match request:
            case asked.Look(pixels):
                return guess(look_at(pixels), workspace.result)
            case _ if isinstance(request, Transfer):
                return workspace.transfer(request)
            case asked.Remember():
                return workspace.remember(request)
            case asked.Forget(numbers):
                for number in numbers:
                    workspace.features.pop(number, None)
            case asked.Arrange():
                return workspace.arrange(request)
            case asked.Unzip():
                return workspace.unzip(request)
            case asked.SortPictures():
                return workspace.add_to_sorting(request)
            case asked.OfferSorting():
                return workspace.offer_sorting(request.topic, self._finished().model)
            case OpenModel():
                data = workspace.transfers.upload(request.topic).content()
                workspace.result = opened_result(envelope.from_bytes(data, "pictures"), data)
            case ForgetModel():
                workspace.result = None
            case Export(format):
                return EXPORTS[format].download(self._finished().model, "pictures")
            case MakeReport():
                return self._finished().report(self._is_outdated())
        return None


EXPERIMENT = Teaching
