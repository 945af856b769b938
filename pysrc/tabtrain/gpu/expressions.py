"""WGSL for one element of a node, with all that is fused into it."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from tabtrain.gpu.device import LAUNCH_WORDS, MOST_BUFFER_BYTES
from tabtrain.gpu.formulas import TYPES, formula
from tabtrain.gpu.fusion import Kernel
from tabtrain.gpu.index_algebra import Index, combine, through_view, unravel, variable
from tabtrain.gpu.nodes import Node
from tabtrain.gpu.views import dense_strides

Address = tuple[int, int]  # a buffer's number, and an offset in words
FIRST_ARGUMENT = 3


class Arguments:
    """Offsets go in the launch, so that the same work at another place needs no new kernel."""

    def __init__(self) -> None:
        self.words: list[int] = []

    def __call__(self, word: int) -> str:
        at = FIRST_ARGUMENT + len(self.words)
        if at == LAUNCH_WORDS:
            return f"({word}u + launch[0].x * 0u)"
        self.words.append(word)
        return f"launch[{at // 4}].{'xyzw'[at % 4]}"


def literal(value: float, kind: str, argument: Callable[[int], str]) -> str:
    if kind == "f" and not math.isfinite(value):  # WGSL has no way to write one
        return f"bitcast<f32>({argument(int(np.float32(value).view('u4')))})"
    return str(bool(value)).lower() if kind == "b" else f"{TYPES[kind]}({value!r})"


class Block:
    """The statements of one WGSL function. Nothing is worked out twice."""

    def __init__(
        self, kernel: Kernel, addresses: Mapping[Node, Address], argument: Arguments
    ) -> None:
        self._kernel, self._addresses, self._argument = kernel, addresses, argument
        self._names: dict[object, str] = {}
        self.known: dict[tuple[Node, Index], str] = {}
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n  ".join(self._lines)

    def _let(self, text: str) -> str:
        if text not in self._names:
            self._names[text] = name = f"v{len(self._lines)}"
            self._lines.append(f"let {name} = {text};")
        return self._names[text]

    def _text(self, index: Index, base: int | None = None) -> str:
        parts = [name if by == 1 else f"{name} * {by}u" for name, _, by in index.terms]
        if index.offset or base is not None:
            parts.append(self._argument(index.offset + (base or 0)))
        return " + ".join(parts) or "0u"

    def name(self, index: Index, operation: str) -> str:
        if (index, "") not in self._names:
            self._names[index, ""] = self._let(self._text(index))
        return self._let(f"{self._names[index, '']} {operation}")

    def _word(self, node: Node, index: Index) -> str:
        buffer, base = self._addresses[node]
        return f"b{buffer}[{self._text(index, base)}]"

    def store(self, target: Node, index: Index, value: str) -> None:
        word = f"u32({value})" if target.kind == "b" else f"bitcast<u32>({value})"
        self._lines.append(f"{self._word(target, index)} = {word};")

    def _under_views(self, node: Node, index: Index) -> tuple[Node, Index]:
        while node.op in ("view", "reshape"):
            if node.op == "view":
                strides, offset = node.argument
                index = through_view(index, node.shape, strides, offset, self.name)
            node = node.sources[0]
        return node, index

    def position(self, node: Node, index: Index, limit: int) -> Index:
        """An element of a node of whole numbers below a limit, as an index."""
        node, index = self._under_views(node, index)
        if node.op == "iota":
            return index
        limit = min(limit, MOST_BUFFER_BYTES // 4)  # a table has room for fewer rows than its node
        return variable(self._let(f"min(u32({self.value(node, index)}), {limit - 1}u)"), limit)

    def value(self, node: Node, index: Index) -> str:
        node, index = key = self._under_views(node, index)
        if key not in self.known:
            self.known[key] = self._let(self._formula(node, index))
        return self.known[key]

    def _formula(self, node: Node, index: Index) -> str:
        if node in self._kernel.reads and node not in self._kernel.computed:
            word = self._word(node, index)
            return f"{word} != 0u" if node.kind == "b" else f"bitcast<{TYPES[node.kind]}>({word})"
        match node.op:
            case "scalar":
                return literal(node.argument, node.kind, self._argument)
            case "iota":
                return f"i32({self._text(index)})"
            case "place":
                return self._placed(node, index)
            case "take":
                return self._taken(node, index)
        operands = [self.value(source, index) for source in node.sources]
        if node.op == "cast":
            return f"{TYPES[node.kind]}({operands[0]})"
        if node.op == "where":
            return f"select({operands[2]}, {operands[1]}, {operands[0]})"
        return formula(node.op, node.sources[0].kind).format(*operands)

    def _placed(self, node: Node, index: Index) -> str:
        values, base = node.sources
        coordinates, conditions = unravel(index, node.shape, self.name), []
        for axis, (start, step, count) in enumerate(node.argument):
            if count < node.shape[axis]:
                # Before the start it wraps round, and so is past the end. What it reads is unused.
                distance = self.name(coordinates[axis], f"- {self._argument(start)}")
                conditions.append(f"({distance} < {count * step}u)")
                if step > 1:
                    conditions.append(f"({distance} % {step}u == 0u)")
                    distance = self._let(f"{distance} / {step}u")
                coordinates[axis] = variable(distance, count)
        inside = self.value(values, combine(coordinates, dense_strides(values.shape)))
        return f"select({self.value(base, index)}, {inside}, {' & '.join(conditions)})"

    def _taken(self, node: Node, index: Index) -> str:
        table, indices = node.sources
        outer, size, inner = table.shape
        before, at, after = unravel(index, (outer, indices.size, inner), self.name)
        given = self.value(indices, at)
        row = variable(self._let(f"u32({given} + select(0, {size}, {given} < 0))"), size)
        return self.value(table, combine([before, row, after], dense_strides(table.shape)))
