"""Getting a spreadsheet in, and correcting how it is read. The page keeps only the File."""

from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from tabtrain.errors import TabtrainError
from tabtrain.page import dom
from tabtrain.page.handoff import take_handoff
from tabtrain.page.signal import Signal
from tabtrain.page.view import View
from tabtrain.page.widget import action
from tabtrain.protocol.messages import Snapshot
from tabtrain.studio.page.files import fetch_file, new_file
from tabtrain.studio.page.section import FileSection, Section
from tabtrain.studio.page.tabs import reveal
from tabtrain.studio.sheet.messages import CloseSheet, Decisions, Reading, ReadSheet, SheetCard
from tabtrain.studio.sheet.page.decisions import list_items, options_of, show_decisions
from tabtrain.studio.sheet.page.fields import ReadingFields
from tabtrain.words import clipped

_MOST_NOTES = 40
_LARGE = 2**21  # bytes of file, which take the engine some tens of megabytes
_tickets = count(1)


class SheetFile(NamedTuple):
    """A file and how to read it. Pass one to `hand_over`, and that route reads it alike."""

    file: dom.Element
    reading: Reading | None = None
    sample: str = ""
    target: str = ""  # the column that was chosen where it was handed over

    @property
    def console_name(self) -> str:
        """Not its own name, which could be that of a module."""
        ending = self.file.name.rpartition(".")[2].lower()
        return f"table.{ending if ending in ('xlsx', 'xls', 'ods') else 'csv'}"


@dataclass
class _Loading:
    """From a request for a file until it ends, with any newer requests that cut it short."""

    was_running: bool  # when the first came
    attempts: dict[int, SheetFile] = field(default_factory=dict)  # by ticket
    asker: Section | None = None  # where to put the notices, if not under Data
    has_replaced: bool = False  # the sheet that the engine held


class Source(FileSection):
    """Elements with data-needs-sheet are inert while another file is on its way."""

    PART = "source"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.loaded: SheetFile | None = None  # what the engine holds
        self.card: SheetCard | None = None  # and its description
        self.began = Signal[SheetFile | str | None]()  # to load this file or sample, or to close
        self.settled = Signal[SheetCard | None]()  # after loading, however that went
        self._loading = _Loading(was_running=False)  # under way while `busy`, or else the last
        self._refused: SheetFile | None = None  # another file, which the fields are now for
        self._largest = 0  # of the files that the engine has been sent
        self._sample = ""  # as the address last gave it
        self._fields = ReadingFields(self.find(".reading"))

    def settings_changed(self) -> None:
        sample, self._sample = self._sample, self.view.values["sample"]
        loaded = self.loaded.sample if self.loaded and not self.busy else ""
        if handed := take_handoff(SheetFile):
            self.load(handed)
        elif self._sample not in ("", sample, loaded):
            self._begin(self._load_sample(self._sample))
            self.began.emit(self._sample)

    def take(self, file: dom.Element) -> None:
        self.load(SheetFile(file))

    def load(self, sheet: SheetFile | None, asker: Section | None = None) -> None:
        is_another = not (sheet and self.loaded and sheet.file == self.loaded.file)
        self._begin(self._read(sheet) if sheet else self._close(), is_another, asker)
        self.began.emit(sheet)

    def correct(self, options: Mapping[str, Any], asker: Section | None = None) -> None:
        """Read the loaded file again, with these options too."""
        if not self.loaded:
            return
        # Corrections add up, even while the last one is still being read.
        attempts = [*self._loading.attempts.values()] if self.busy else []
        sheet = next(e for e in reversed([self.loaded, *attempts]) if e.file == self.loaded.file)
        before = sheet.reading or Reading()
        self._reread(sheet, before.changed(options).replacing(before), asker)

    def on_change(self, event: Any) -> None:
        if self._fields.root.contains(event.target) and (sheet := self._refused or self.loaded):
            try:
                self._reread(sheet, self._fields.read().replacing(self._fields.shown))
            except TabtrainError as error:
                self.say(problem=str(error))

    def _reread(self, sheet: SheetFile, reading: Reading, asker: Section | None = None) -> None:
        self._fields.show(reading)
        self.load(sheet._replace(reading=reading), asker)

    def _begin(
        self, work: Coroutine[Any, Any, None], lock: bool = True, asker: Section | None = None
    ) -> None:
        (self._loading.asker or self).say()
        if not self.busy:
            self._loading = _Loading(was_running=self.bench.state in ("running", "paused"))
        self._loading.asker, self._refused = asker, None
        self.start(work)
        self.bench.hold()
        self._lock(lock)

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
        ticket, name, asker = next(_tickets), clipped(sheet.file.name), self._loading.asker
        self._loading.attempts[ticket] = sheet
        self._largest = max(self._largest, sheet.file.size)
        (asker or self).say_progress(f"Reading {name}…")
        try:
            async with self.transfer(sheet.file):
                await self.bench.request(ReadSheet(ticket, sheet.reading))
        except TabtrainError as error:
            if not (self.loaded and self.loaded.file == sheet.file):
                self._refused = sheet
            if not asker:
                reveal(self.root)  # the change may have been asked for under another step
            kept = f" {clipped(self.loaded.file.name)} is still loaded." if self.loaded else ""
            (asker or self).say(problem=f"{name} was not read. {error}{kept}")
        else:
            (asker or self).say_progress("")

    async def _close(self) -> None:
        await self.bench.request(CloseSheet())
        self.loaded = self.card = None
        self._loading.has_replaced = True
        if self._largest > _LARGE:  # WebAssembly's memory is given back only when its worker ends
            self._largest = 0
            dom.after(0, dom.window.tabtrain.restartEngine)

    def received(self, snapshot: Snapshot) -> None:
        super().received(snapshot)
        card, loading = self.panel("sheet"), self._loading
        # An attempt that was cut short may still have reached the engine.
        if self.busy and card and card.ticket in loading.attempts and card != self.card:
            self.loaded = loading.attempts[card.ticket]._replace(reading=card.reading)
            self.card, loading.has_replaced = card, True

    def ended(self) -> None:
        held, loading = self.bench.release(), self._loading
        self._lock(False)
        self._show_fields()
        if loading.has_replaced:
            self._show_card(self.card)
        self.settled.emit(self.card)
        if self._sample != (sample := self.loaded.sample if self.loaded else ""):
            self._sample = sample
            self.view.correct({"sample": sample})
        # A press of Train that was meant for a file that was then refused must not train another.
        is_void = held and held[0] == "play" and not (loading.has_replaced or loading.was_running)
        if loading.has_replaced or is_void:
            self.view.restart(self.bench)
        if held and not is_void:
            self.bench.steer(*held)

    def _show_fields(self) -> None:
        sheet = self._refused or self.loaded
        self._fields.describe(None if self._refused else self.card)
        self._fields.show((sheet and sheet.reading) or Reading())
        self.root.toggleAttribute("data-refused", bool(self._refused))
        self.find(".refused-name").textContent = clipped(sheet.file.name) if sheet else ""

    def _show_card(self, card: SheetCard | None) -> None:
        self.find(".file-name").textContent = card.name if card else ""
        self.find(".file-shape").textContent = card.shape if card else ""
        notes = list_items(card.notes if card else (), _MOST_NOTES, lambda note: note)
        self.find(".notes").replaceChildren(*notes)
        show_decisions(self.root, card.decisions if card else Decisions())

    def engine_started(self) -> None:
        is_lost = self.busy and [*self._loading.attempts.values()][-1:] != [self.loaded]
        self.bench.abandon_requests()
        self.cancel()
        if is_lost and self._sample and not self.loaded:
            self._begin(self._load_sample(self._sample))
            return
        if self.loaded:
            self.load(self.loaded)
        if is_lost:
            self.say(problem="Python stopped while a file was being read. Choose the file again.")

    @action("change")
    def _change(self, button: dom.Element) -> None:
        options = {k: v for k, v in options_of(button).items() if k in vars(Reading())}
        if options and not button.closest("[data-own-changes]"):
            self.correct(options)
            self.focus_rows()

    def focus_rows(self) -> None:
        """For when the button that was pressed is about to go."""
        self.find(".sheet-rows").focus(dom.js_value({"preventScroll": True}))

    @action("forget_refused")
    def _forget_refused(self) -> None:
        self._refused = None
        self.say()
        self._show_fields()
        self.find(".reading-fold summary").focus()

    @action("close")
    def _close_pressed(self) -> None:
        self.load(None)

    @action("typed")
    def _take_typed(self) -> None:
        if (text := self.find("textarea").value).strip():
            self.take(new_file(text, "pasted.tsv"))
        else:
            self.say(problem="The box is empty. Paste or type some rows in it first.")

    def on_paste(self, event: Any) -> None:
        # A paste is meant for no sheet that is out of sight.
        if dom.takes_text(event.target) or not self.root.offsetParent:
            return
        text = event.clipboardData.getData("text/plain")
        # A spreadsheet copies a picture of its cells too, so text comes first.
        if len(text.strip().splitlines()) > 1:
            event.preventDefault()
            self.take(new_file(text, "pasted.tsv"))
        elif files := list(event.clipboardData.files):
            self.take_all(files)
        else:
            self.say(problem="That is not a table. Copy several rows, with the columns' names.")
