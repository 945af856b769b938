"""A studio that holds one model: opening it, exporting it, and telling whether it is stale."""

from binascii import crc32
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar

from tabtrain.engine.experiment import S, panel
from tabtrain.errors import TabtrainError
from tabtrain.modelfile import envelope
from tabtrain.modelfile.export_formats import EXPORTS
from tabtrain.protocol.messages import Request
from tabtrain.protocol.panels import Panel
from tabtrain.studio.engine.experiment import StudioExperiment
from tabtrain.studio.engine.words import for_page
from tabtrain.studio.messages import (
    Dependencies,
    Export,
    ExportOffer,
    ExportUsage,
    ForgetModel,
    ModelCard,
    OpenModel,
)

M = TypeVar("M")


@dataclass(eq=False)
class ModelResult(Generic[M]):
    """A finished model, with what the page shows of it."""

    model: M
    card: ModelCard
    panels: dict[str, Panel | None]

    def depend_on(self, dependencies: Dependencies) -> None:
        self.card = replace(self.card, dependencies=self.card.dependencies | dependencies)


R = TypeVar("R", bound=ModelResult[Any])


def checksums(**values: object) -> Dependencies:
    """Unlike hashes, they are the same after a restart of the engine."""
    return {name: crc32(ascii(value).encode()) for name, value in values.items()}


def check_model_size(size: int) -> None:
    if size > envelope.MAX_BYTES:
        raise TabtrainError(
            f"This is too large for a model file, whose limit is {envelope.MAX_BYTES // 2**20} "
            "MB. Choose one that Tabtrain saved."
        )


def export_offers(model: Any, kind: str) -> list[ExportOffer]:
    return [
        ExportOffer(
            e.name,
            e.button or f"Export to {e.label}",
            e.about,
            e.ending,
            for_page(e.obstacle(model) or ""),
            e.has_title,
        )
        for e in EXPORTS.values()
        if kind in e.modules
    ]


class ModelStudio(StudioExperiment[S], Generic[S, R]):
    """The result outlives every change of settings."""

    KIND: ClassVar[Any]  # of model, as model files and the registry of exports name it

    @property
    def result(self) -> R | None:
        result: R | None = self.memory.get("result")
        return result

    def use(self, result: R | None) -> None:
        self.memory["result"] = result

    def finished(self) -> R:
        if self.result is None:
            raise TabtrainError("There is no model yet. Train one, or open a model file.")
        return self.result

    def opened(self, model: Any, data: bytes) -> R:
        """The result for a model that was read from a file with this content."""
        raise NotImplementedError

    def dependencies(self) -> Dependencies:
        """Those of the model that Train would make now. Leave out any that is not there."""
        raise NotImplementedError

    def changed_dependencies(self) -> list[str]:
        """The result is stale while there are any. Undoing a change makes it current again."""
        before, now = self.result.card.dependencies if self.result else {}, self.dependencies()
        return [name for name in before if name in now and now[name] != before[name]]

    @panel("model")
    def model_panel(self) -> ModelCard | None:
        return self.result.card if self.result else None

    def answer(self, request: Request[Any]) -> object:
        match request:
            case OpenModel(dependencies):
                data = self.transfers.upload(request.topic).content()
                result = self.opened(envelope.from_bytes(data, self.KIND), data)
                result.depend_on(dependencies)
                self.use(result)
            case ForgetModel():
                self.use(None)
            case Export(format, title):
                return EXPORTS[format].download(self.finished().model, title)
            case ExportUsage(format, name):
                return EXPORTS[format].usage(self.finished().model, name)
            case _:
                return super().answer(request)
        return None
