"""Getting a table in, and correcting how it is read. The page keeps only the File."""

from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.view import View
from tabtrain.protocol.messages import Delivery, Snapshot
from tabtrain.routes.table.messages import Question, TableCard
from tabtrain.routes.table.page.base import (
    TableWidget,
    chosen_file,
    new_file,
    new_ticket,
    reading_in,
)

_MOST_NOTES = 40
# After a change to one of these the columns may be others, so their chosen kinds are dropped.
_LAYOUT = ("sheet", "encoding", "separator", "header")


class Origin(NamedTuple):
    file: dom.Element
    reading: dict[str, Any]
    sample: str = ""


class SourceWidget(TableWidget):
    PART = "source"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.origin: Origin | None = None  # of the table that the engine holds
        self.card: TableCard | None = None
        self._tried: dict[str, Origin] = {}  # by ticket
        self._sample = ""  # as the address last gave it
        self._refused: Origin | None = None
        self._replaced = self._was_running = False
        self.after_reading: Callable[[], None] = lambda: None  # whether it worked or not
        self._fields = self.find(".reading")

    def settings_changed(self) -> None:
        sample, self._sample = self._sample, self.view.values["sample"]
        loaded = self.origin.sample if self.origin and not self.busy else ""
        if self._sample not in ("", sample, loaded):
            self._begin(self._load_sample(self._sample))

    def load(self, file: dom.Element) -> None:
        self._begin(self._read(Origin(file, {})))

    def reread(self, kinds: dict[str, str] | None = None) -> None:
        if origin := self.origin or self._refused:
            # Corrections add up, even while the last one is still being read.
            latest = next(reversed(self._tried.values()), origin) if self.busy else origin
            reading = {"kinds": latest.reading.get("kinds", {})} | reading_in(self._fields)
            if any(reading.get(name) != latest.reading.get(name) for name in _LAYOUT):
                reading["kinds"] = {}
            reading["kinds"] = reading["kinds"] | (kinds or {})
            reading = {name: value for name, value in reading.items() if value != {}}
            self._begin(self._read(latest._replace(reading=reading)), anew=False)

    def _begin(self, work: Coroutine[Any, Any, None], anew: bool = True) -> None:
        if not self.busy:
            self._was_running = self.bench.state in ("running", "paused")
        self.start(work)
        self.bench.hold()
        self._lock(anew)

    def _lock(self, locked: bool) -> None:
        """While another file loads, a choice about the present one's columns would be lost."""
        page = self.view.root
        page.querySelector("#table-target").disabled = locked or not self.card
        page.querySelector(".columns").inert = self._fields.inert = locked

    async def _load_sample(self, name: str) -> None:
        url = getattr(dom.window.tabtrain.urls, f"data/{name}.csv", None)
        if not url:
            raise TabtrainError(f"This site has no sample named “{name[:40]}”. Choose another.")
        try:
            response = await dom.window.fetch(url)
            content = await response.blob() if response.ok else None
        except dom.JsException:
            content = None
        if content is None:
            raise TabtrainError("The sample could not be downloaded. Reconnect and try again.")
        await self._read(Origin(new_file(content, f"{name}.csv"), {}, name))

    async def _read(self, origin: Origin) -> None:
        self._tried[ticket := new_ticket()] = origin
        try:
            async with self.sent("table", origin.file, origin.reading, ticket):
                self._refused = None
        except TabtrainError as error:
            self._refused = origin
            kept = f" {self.origin.file.name} is still loaded." if self.origin else ""
            raise TabtrainError(f"{origin.file.name} was not read. {error}{kept}") from None

    def ended(self) -> None:
        held = self.bench.release()
        self._tried.clear()
        self.root.toggleAttribute("data-refused", bool(self._refused))
        self._lock(False)
        self._show_reading(self.origin or self._refused)
        self.after_reading()
        if self._sample != (sample := self.origin.sample if self.origin else ""):
            self._sample = sample
            self.view.change({"sample": sample})
        replaced, self._replaced = self._replaced, False
        if replaced:
            self.view.restart(self.bench)
        if held and held[0] == "play" and not replaced and not self._was_running:
            self.view.restart(self.bench)  # Train was meant for the file that was refused
        elif held:
            self.bench.control(*held)

    def received(self, event: Snapshot | Delivery) -> None:
        card = self.panel("table")
        if (
            card
            and card.ticket in self._tried
            and not (self.card and self.card.ticket == card.ticket)
        ):
            self.card = card
            self._adopt(card)

    def _adopt(self, card: TableCard) -> None:
        self.origin, self._replaced = self._tried[card.ticket], True
        dom.set_text(self.find(".file-name"), card.name)
        dom.set_text(self.find(".file-shape"), card.shape)
        notes = list(card.notes[:_MOST_NOTES])
        if more := len(card.notes) - len(notes):
            notes.append(f"And {more:,} more.")
        self.find(".notes").replaceChildren(*(dom.element("li", note) for note in notes))
        self.find(".questions").replaceChildren(*map(_question_element, card.questions))
        sheets = self._fields.querySelector("[name=sheet]")
        sheets.length = 1
        sheets.append(*(dom.window.Option.new(name, name) for name in card.sheets))
        sheets.closest("label").hidden = not card.sheets
        for name in ("encoding", "separator"):
            self._fields.querySelector(f"[name={name}]").closest("label").hidden = bool(card.sheets)
        for name, found in card.found.items():
            automatic = self._fields.querySelector(f"[name={name}] option")
            shown = found and name not in self.origin.reading
            automatic.textContent = f"Automatic ({found})" if shown else "Automatic"

    def _show_reading(self, origin: Origin | None) -> None:
        reading = dict(origin.reading if origin else {})
        reading["missing"] = "; ".join(reading.get("missing", ()))
        reading["header"] = {True: "yes", False: "no", None: ""}[reading.get("header")]
        for field in dom.find_all(self._fields, "[name]"):
            field.value = reading.get(field.name, "")

    def engine_started(self) -> None:
        interrupted = self.busy
        self.bench.abandon_requests()
        self.cancel()
        if self.origin:
            self._begin(self._read(self.origin), anew=False)
        elif interrupted and self._sample:
            self._begin(self._load_sample(self._sample))
        if interrupted and not (self._sample and not self.origin):
            self.say(problem="Python stopped while a file was being read. Choose the file again.")

    def on_change(self, event: Any) -> None:
        if event.target.id == "table-file" and (file := chosen_file(event.target)):
            self.load(file)
        elif self._fields.contains(event.target):
            self.reread()

    def do_answer(self, button: dom.Element) -> None:
        self._fields.querySelector(f"[name={button.dataset.option}]").value = button.value
        self.reread()
        self.view.root.querySelector("[data-action=train]").focus()

    def do_typed(self, button: dom.Element) -> None:
        self.load(new_file(self.find("textarea").value, "pasted.tsv"))

    def on_paste(self, event: Any) -> None:
        if event.target.closest("input") and event.target.type == "text":
            return
        text, in_box = event.clipboardData.getData("text/plain"), event.target.closest("textarea")
        # A spreadsheet copies a picture of its cells too, so text comes first.
        if len(text.strip().splitlines()) > 1:
            event.preventDefault()
            self.load(new_file(text, "pasted.tsv"))
        elif file := event.clipboardData.files.item(0):
            self.load(file)
        elif not in_box:
            self.say(problem="That is not a table. Copy several rows, with the columns' names.")


def _question_element(question: Question) -> dom.Element:
    answers = [
        dom.element("button", label, value=value, data_action="answer", data_option=question.option)
        for value, label in question.answers
    ]
    return dom.element("fieldset", [dom.element("legend", question.text), *answers])


WIDGET = SourceWidget
