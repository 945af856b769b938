"""A cell's output, to and from nbformat. Of a file's, only text, tables and pictures are shown."""

import contextlib
import re
from base64 import b64decode, b64encode
from html import escape
from typing import Any

from tabtrain.protocol.panels import Grid
from tabtrain.routes.console.messages import NOT_YET, Frame, Output, Picture, Text
from tabtrain.routes.console.page.checks import is_well_formed
from tabtrain.routes.console.page.transcript import Transcript

Json = dict[str, Any]
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")  # a terminal's, which IPython's errors are full of
_RAISED = re.compile(r"(?m)^([A-Za-z_][\w.]*)(?:: (.*))?$")
_PICTURES = ("image/png", "image/jpeg", "image/gif")
_UNSHOWN = "This output needs Jupyter to show it. It is kept in the download.\n"


def joined(text: object) -> str:
    """nbformat gives text whole, or as a list of lines."""
    lines: list[Any] = text if isinstance(text, list) else [text]
    if not all(isinstance(line, str) for line in lines):
        raise ValueError("it has a damaged cell")
    return "".join(lines)


def _read(output: object) -> Output:
    match output:
        case {"output_type": "stream", "name": name, "text": text}:
            return Text(joined(text), "error" if name == "stderr" else "printed")
        case {"output_type": "error", "traceback": list(lines)}:
            text = "\n".join(map(joined, lines)) + "\n"
            return Text(text, "check" if text.startswith(NOT_YET) else "traceback")
        case {"metadata": {"tabtrain": {"table": [columns, *rows], "caption": caption}}}:
            if is_well_formed(frame := Frame(Grid(columns, rows), caption)):
                return frame
    match output:
        case {"data": dict(data)}:
            text = joined(data.get("text/plain", ""))
            if kind := next((kind for kind in _PICTURES if kind in data), None):
                return Picture(b64decode(joined(data[kind])), text[:300] or "A picture")
            # For HTML or a widget, the plain text is often no more than an object's name.
            if text and not (len(data) > 1 and text.startswith("<")):
                return Text(f"{text}\n", "value")
    raise ValueError


def read_outputs(outputs: list[Any]) -> Transcript:
    transcript = Transcript()
    for each in outputs:
        output: Output = Text(_UNSHOWN, "note")
        with contextlib.suppress(ValueError):
            output = _read(each)
        if isinstance(output, Text):
            output.text = _COLOURS.sub("", output.text)
        transcript.add(output)
    return transcript


def _display(data: Json, metadata: Json | None = None) -> Json:
    return {"output_type": "display_data", "data": data, "metadata": metadata or {}}


def _table(frame: Frame) -> Json:
    rows = [list(row) for row in (frame.grid.columns, *frame.grid.rows)]
    html = "".join(
        f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in row)}</tr>"
        for row, tag in zip(rows, ["th"] + ["td"] * len(rows), strict=False)
    )
    data = {
        "text/html": f"<table>{html}</table><p>{escape(frame.caption)}</p>",
        "text/plain": "\n".join([*map("\t".join, rows), frame.caption]),
    }
    return _display(data, {"tabtrain": {"table": rows, "caption": frame.caption}})


def _write(output: Output, number: int | None) -> Json:
    match output:
        case Frame():
            return _table(output)
        case Picture(png, description):
            return _display({"image/png": b64encode(png).decode(), "text/plain": description})
        case Text(text, "value"):
            result = _display({"text/plain": text.removesuffix("\n")})
            return result | {"output_type": "execute_result", "execution_count": number}
        case Text(text, "check" | "traceback" as style):
            lines = text.splitlines()
            name, value = (_RAISED.findall(text) or [("Error", "")])[-1]
            if style == "check":
                name, value = "AssertionError", lines[0].removeprefix(NOT_YET).strip()
            return {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}
    stream = "stdout" if output.style == "printed" else "stderr"
    return {"output_type": "stream", "name": stream, "text": output.text.splitlines(keepends=True)}


def write_outputs(transcript: Transcript, number: int | None) -> list[Json]:
    outputs = [block.output for block in transcript.blocks]
    if transcript.cut:
        outputs.insert(0, Text("Earlier output is not shown.\n", "note"))
    if transcript.chart_picture:
        outputs.append(transcript.chart_picture)
    return [_write(output, number) for output in outputs]
