"""The fields that correct how one file is read: the macro `reading`."""

from dataclasses import replace

from tabtrain.page import dom
from tabtrain.studio.sheet.messages import Reading, SheetCard


class ReadingFields:
    def __init__(self, root: dom.Element) -> None:
        self.root = root
        self.shown = Reading()  # before any edit since
        self._fields = dom.by_attribute(root, "name")

    def read(self) -> Reading:
        typed = Reading.from_fields({name: field.value for name, field in self._fields.items()})
        return replace(typed, kinds=self.shown.kinds)  # which have no field

    def show(self, reading: Reading) -> None:
        self.shown = reading
        for name, field in self._fields.items():
            field.value = text = reading.field_text(name)
            if field.value != text:  # a list lacks an answer's value, such as a rare encoding
                field.append(dom.window.Option.new(text, text))
                field.value = text

    def describe(self, card: SheetCard | None) -> None:
        """Offer the file's sheets, and say what each automatic option came to."""
        sheets, found = (card.sheets, card.found) if card else ((), {})
        self._fields["sheet"].length = 1
        self._fields["sheet"].append(*(dom.window.Option.new(name, name) for name in sheets))
        for name in ("sheet", "encoding", "separator"):
            self._fields[name].closest("label").hidden = bool(sheets) != (name == "sheet")
        for name, field in self._fields.items():
            if automatic := field.firstElementChild:
                shown = card and name not in card.reading.given() and found.get(name)
                automatic.textContent = f"Automatic ({shown})" if shown else "Automatic"
