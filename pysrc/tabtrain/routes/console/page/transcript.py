"""The output of a run, cut to a size that a page can hold."""

import re
from dataclasses import dataclass
from typing import Any

from tabtrain.protocol.panels import Chart
from tabtrain.routes.console.messages import (
    MOST_CHARACTERS,
    MOST_LINES,
    Gap,
    Output,
    Picture,
    Text,
    tail,
)

MOST_BLOCKS, MOST_DRAWINGS = 200, 24
_OVERWRITTEN = re.compile(r"^.*\r(?=[^\r\n])", re.MULTILINE)  # as a progress bar's line is


@dataclass
class Block:
    output: Output
    node: Any = None  # what shows it, or None if it is new or has changed


class Transcript:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.cut = False  # earlier output has been dropped
        self.chart: Chart | None = None  # of the latest fit
        self.chart_picture: Picture | None = None  # the same, for a file

    def clear(self) -> None:
        self.blocks, self.cut, self.chart, self.chart_picture = [], False, None, None

    def add(self, report: Output | Gap | Chart) -> None:
        if isinstance(report, Chart):
            self.chart = report
        elif isinstance(report, Gap):
            self.blocks, self.cut = [], True
        else:
            self._append(report)

    def _append(self, output: Output) -> None:
        last = self.blocks[-1].output if self.blocks else None
        if isinstance(output, Text) and isinstance(last, Text) and last.style == output.style:
            self.blocks.pop()
            output = Text(last.text + output.text, last.style)
        if isinstance(output, Text) and "\r" in output.text:
            output = Text(_OVERWRITTEN.sub("", output.text), output.style)
        self.blocks.append(Block(output))
        self._trim()

    def _trim(self) -> None:
        characters, lines, drawings = MOST_CHARACTERS, MOST_LINES, MOST_DRAWINGS
        kept: list[Block] = []
        for block in reversed(self.blocks[-MOST_BLOCKS:]):
            if isinstance(output := block.output, Text):
                text = tail(output.text, characters, lines)
                if len(text) < len(output.text):
                    self.cut = True
                    if text:
                        kept.append(Block(Text(text, output.style)))
                    break
                characters, lines = characters - len(text), lines - text.count("\n")
            elif (drawings := drawings - 1) < 0:
                break
            kept.append(block)
        self.cut |= len(kept) < len(self.blocks)
        self.blocks = kept[::-1]
