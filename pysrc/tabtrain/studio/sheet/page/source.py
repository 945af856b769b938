"""Getting a spreadsheet in, and correcting how it is read. The page keeps only the File."""

from collections.abc import Coroutine, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.handoff import take_handoff
from tabtrain.page.view import View
from tabtrain.protocol.messages import Snapshot
from tabtrain.studio.page.files import fetch_file, new_file
from tabtrain.studio.page.section import FileSection, Section
from tabtrain.studio.page.tabs import reveal
from tabtrain.studio.sheet.messages import CloseSheet, Decisions, Reading, ReadSheet, SheetCard
from tabtrain.studio.sheet.page.decisions import options_of, show_decisions
from tabtrain.studio.sheet.page.fields import reading_in, show_reading
from tabtrain.words import clipped

_MOST_NOTES = 40
_LARGE = 2**21  # bytes of file, which take the engine some tens of megabytes
_tickets = count(1)


class SheetFile(NamedTuple):
    """Pass one to `hand_over`, and that route reads it as this one did."""

    file: dom.Element
    reading: Reading | None = None
    sample: str = ""
    target: str = ""  # the column that was chosen where it was handed over

    @property
    def console_name(self) -> str:
        """Not its own name, which could be that of a module."""
        ending = self.file.name.rpartition(".")[2].lower()
        return f"table.{ending if ending in ('xlsx', 'xls', 'ods') else 'csv'}"


class Source(FileSection):
    """After each attempt to read, it calls sheet_read(card) on each widget that has that method.
    The card is None while there is no sheet.

    Elements with data-needs-sheet are inert while another file is on its way.
    """

    PART = "source"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.loaded: SheetFile | None = None  # what the engine holds
        self.card: SheetCard | None = None
        self._earlier: SheetFile | None = None  # what that took the place of
        self._readings: list[Reading] = []  # of the loaded file, from the automatic one on
        self._refused: SheetFile | None = None
        self._tried: dict[int, SheetFile] = {}  # by ticket
        self._asker: Section | None = None
        self._largest = 0  # of the files that the engine has been sent
        self._sample = ""  # as the address last gave it
        self._replaced = self._was_running = False
        self._fields = self.find(".reading")

    def settings_changed(self) -> None:
        sample, self._sample = self._sample, self.view.values["sample"]
        loaded = self.loaded.sample if self.loaded and not self.busy else ""
        if handed := take_handoff(SheetFile):
            self._begin(self._read(handed))
        elif self._sample not in ("", sample, loaded):
            self._begin(self._load_sample(self._sample))

    def take_all(self, files: Sequence[dom.Element]) -> None:
        self._asker = None
        super().take_all(files)

    def take(self, file: dom.Element) -> None:
        self._begin(self._read(SheetFile(file)))

    def say(self, news: str = "", problem: str = "") -> None:
        if self._asker:
            self._asker.say(news, problem)
        else:
            super().say(news, problem)

    def reread(
        self, options: Mapping[str, Any] | None = None, asker: Section | None = None
    ) -> None:
        """Read the file again, with the fields' corrections and these. Notices go to any asker."""
        if not (present := self.loaded or self._refused):
            return
        # Corrections add up, even while the last one is still being read.
        latest = next(reversed(self._tried.values()), present) if self.busy else present
        try:
            before, reading = latest.reading or Reading(), reading_in(self._fields)
        except TabtrainError as error:
            super().say(problem=str(error))
            return
        reading = replace(reading, kinds=before.kinds).changed(options or {})
        if reading.layout != before.layout:
            reading = replace(reading, kinds={})
        if (reading.sheet, reading.stack) != (before.sheet, before.stack):
            reading = reading.without_rows()
        show_reading(self._fields, reading)
        self._begin(self._read(latest._replace(reading=reading)), anew=False, asker=asker)

    def _begin(
        self, work: Coroutine[Any, Any, None], anew: bool = True, asker: Section | None = None
    ) -> None:
        self.say()
        self._asker = asker
        if not self.busy:
            self._was_running = self.bench.state in ("running", "paused")
        self.start(work)
        self.bench.hold()
        self._lock(anew)

    def _lock(self, locked: bool) -> None:
        """While another file loads, a choice about the present one's columns would be lost."""
        for node in dom.find_all(self.view.root, "[data-needs-sheet]"):
            if node.localName == "select":
                node.disabled = locked or not self.card
            else:
                node.inert = locked

    async def _load_sample(self, name: str) -> None:
        url = getattr(dom.window.tabtrain.urls, f"data/{name}.csv", None)
        file = await fetch_file(url, f"{name}.csv") if url else None
        if file is None:
            raise TabtrainError(f"This site has no sample named “{name[:40]}”. Choose another.")
        await self._read(SheetFile(file, sample=name))

    async def _read(self, sheet: SheetFile) -> None:
        ticket, name = next(_tickets), clipped(sheet.file.name)
        self._tried[ticket], self._largest = sheet, max(self._largest, sheet.file.size)
        self.say(f"Reading {name}…")
        try:
            async with self.transfer(sheet.file):
                await self.bench.request(ReadSheet(ticket, sheet.reading))
        except TabtrainError as error:
            self._refused = sheet
            if not self._asker:
                reveal(self.root)  # the change may have been asked for under another step
            kept = f" {clipped(self.loaded.file.name)} is still loaded." if self.loaded else ""
            raise TabtrainError(f"{name} was not read. {error}{kept}") from None
        self._refused = None
        self.say()

    def ended(self) -> None:
        kept_back = self.bench.release()
        self._tried.clear()
        self.root.toggleAttribute("data-refused", bool(self._refused))
        self._lock(False)
        shown = self.loaded or self._refused
        show_reading(self._fields, (shown and shown.reading) or Reading())
        for widget in self.view.widgets:
            widget.dispatch("sheet_read", self.card)
        if self._sample != (sample := self.loaded.sample if self.loaded else ""):
            self._sample = sample
            self.view.correct({"sample": sample})
        replaced, self._replaced = self._replaced, False
        if replaced:
            self.view.restart(self.bench)
        if kept_back and kept_back[0] == "play" and not replaced and not self._was_running:
            self.view.restart(self.bench)  # Train was meant for the file that was refused
        elif kept_back:
            self.bench.steer(*kept_back)

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        card = self.panel("sheet")
        if card and card.ticket in self._tried and card != self.card:
            self._adopt(card)

    def _adopt(self, card: SheetCard) -> None:
        sheet = self._tried[card.ticket]._replace(reading=card.reading)
        if not self.loaded or self.loaded.file != sheet.file:
            self._earlier, self._readings = self.loaded or self._earlier, [Reading()]
        if card.reading in self._readings:
            del self._readings[self._readings.index(card.reading) :]
        self._readings.append(card.reading)
        self.card, self.loaded, self._replaced = card, sheet, True
        self._show_card()

    def _show_card(self) -> None:
        back = self.find("[data-action=earlier]")
        back.hidden = not self._earlier or bool(
            self.loaded and self.loaded.file == self._earlier.file
        )
        if self._earlier:
            back.textContent = f"Back to {clipped(self._earlier.file.name, 24)}"
        self.find("[data-action=earlier_reading]").hidden = not self.card or len(self._readings) < 2
        for node in dom.find_all(self.root, ".file-name, .file-shape, .notes"):
            node.replaceChildren()
        show_decisions(self.root, self.card.decisions if self.card else Decisions())
        if not (card := self.card):
            return
        self.find(".file-name").textContent = card.name
        self.find(".file-shape").textContent = card.shape
        notes = list(card.notes[:_MOST_NOTES])
        if more := len(card.notes) - len(notes):
            notes.append(f"And {more:,} more.")
        self.find(".notes").append(*(dom.element("li", note) for note in notes))
        self._show_found(card)

    def _show_found(self, card: SheetCard) -> None:
        sheets = self._field("sheet")
        sheets.length = 1
        sheets.append(*(dom.window.Option.new(name, name) for name in card.sheets))
        sheets.closest("label").hidden = not card.sheets
        for name in ("encoding", "separator"):
            self._field(name).closest("label").hidden = bool(card.sheets)
        for name, found in card.found.items():
            shown = found and name not in card.reading.given()
            automatic = self._field(name).firstElementChild
            automatic.textContent = f"Automatic ({found})" if shown else "Automatic"

    def _field(self, name: str) -> dom.Element:
        return self._fields.querySelector(f"[name={name}]")

    def engine_started(self) -> None:
        interrupted = self.busy
        self.bench.abandon_requests()
        self.cancel()
        if self.loaded:
            self._begin(self._read(self.loaded), anew=False)
        elif interrupted and self._sample:
            self._begin(self._load_sample(self._sample))
        elif interrupted:
            self.say(problem="Python stopped while a file was being read. Choose the file again.")

    def on_change(self, event: Any) -> None:
        super().on_change(event)
        if self._fields.contains(event.target):
            self.reread()

    def do_change(self, button: dom.Element) -> None:
        if button.closest("[data-own-changes]"):
            return
        if options := {k: v for k, v in options_of(button).items() if k in vars(Reading())}:
            self.reread(options)
            self._focus_rows()

    def do_earlier_reading(self, button: dom.Element) -> None:
        if self.loaded and len(self._readings) > 1:
            self._begin(self._read(self.loaded._replace(reading=self._readings[-2])), anew=False)
            self._focus_rows()

    def _focus_rows(self) -> None:
        """The button that was pressed is about to go."""
        self.find(".sheet-rows").focus(dom.js_value({"preventScroll": True}))

    def do_earlier(self, button: dom.Element) -> None:
        if self._earlier:
            self._begin(self._read(self._earlier))

    def do_close(self, button: dom.Element) -> None:
        self._begin(self._close())

    async def _close(self) -> None:
        await self.bench.request(CloseSheet())
        self._earlier, self._refused, self._replaced = self.loaded, None, True
        self.loaded = self.card = None
        self._show_card()
        if self._largest > _LARGE:  # WebAssembly's memory is given back only when its worker ends
            self._largest = 0
            dom.after(0, dom.window.tabtrain.restartEngine)

    def do_typed(self, button: dom.Element) -> None:
        if (text := self.find("textarea").value).strip():
            self.take(new_file(text, "pasted.tsv"))
        else:
            super().say(problem="The box is empty. Paste or type some rows in it first.")

    def on_paste(self, event: Any) -> None:
        # In a field a paste is only text, and it is meant for no sheet that is out of sight.
        if event.target.matches("input[type=text], textarea") or not self.root.offsetParent:
            return
        text = event.clipboardData.getData("text/plain")
        # A spreadsheet copies a picture of its cells too, so text comes first.
        if len(text.strip().splitlines()) > 1:
            event.preventDefault()
            self.take(new_file(text, "pasted.tsv"))
        elif files := list(event.clipboardData.files):
            self.take_all(files)
        else:
            super().say(problem="That is not a table. Copy several rows, with the columns' names.")


WIDGET = Source
