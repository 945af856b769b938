"""The fields that correct how a file is read."""

from tabtrain.page import dom
from tabtrain.studio.sheet.messages import Reading


def reading_in(fields: dom.Element) -> Reading:
    return Reading.from_fields({each.name: each.value for each in dom.find_all(fields, "[name]")})


def show_reading(fields: dom.Element, reading: Reading) -> None:
    for field in dom.find_all(fields, "[name]"):
        field.value = text = reading.field_text(field.name)
        if field.value != text:  # a list lacks an answer's value, such as a rare encoding
            field.append(dom.window.Option.new(text, text))
            field.value = text
