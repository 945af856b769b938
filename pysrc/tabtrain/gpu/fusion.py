"""Kernel fusion: which nodes are stored in memory, and which kernel works out each.

A node with one reader is worked out inside that reader. One with several is stored, so that all
see the same bits, which the gradient of a maximum depends on. A store joins the kernel of the
latest value that it needs, if it needs that only at its own index, as an activation does.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabtrain.gpu.nodes import Node
from tabtrain.gpu.views import viewed

# Each of these has a loop, and so begins a kernel.
ANCHORS = {"matmul", "reduce", "chain_sum", "twister"}
_NOT_COMPUTED = {"view", "reshape", "scalar", "iota"}
_REARRANGES = {"view", "place", "take"}
_MOST_INLINED, _MOST_IN_A_KERNEL = 40, 160  # operations, which bounds the time to compile

# The stored nodes that something reads, each with whether that is only at the reader's own index.
Reads = dict[Node, bool]


class Store(NamedTuple):
    values: Node
    target: Node
    positions: Node | None = None  # flat, in the target; by default each value's own


@dataclass(eq=False)
class Kernel:
    number: int
    size: int
    anchor: Node | None = None
    stores: list[Store] = field(default_factory=list)
    computed: set[Node] = field(default_factory=set)
    reads: Reads = field(default_factory=dict)
    cost: int = 0


def _merge(reads: Reads, others: Reads, is_aligned: bool = True) -> None:
    for node, at_own_index in others.items():
        reads[node] = is_aligned and at_own_index and reads.get(node, True)


def _reachable(roots: Sequence[Node]) -> list[Node]:
    found, pending = set(roots), list(roots)
    while pending:
        new = set(pending.pop().sources) - found
        found |= new
        pending += new
    return sorted(found, key=lambda node: node.number)


def _shared(nodes: Sequence[Node], roots: Sequence[Node]) -> set[Node]:
    """Those that would otherwise be worked out more than once."""
    readers = Counter(map(viewed, roots))
    for node in nodes:
        if node.op not in _NOT_COMPUTED:
            for source in set(node.sources):
                under = viewed(source)
                is_table = node.op == "take" and source is node.sources[0]
                repeats = is_table or node.op in ("matmul", "twister") or source.size > under.size
                readers[under] += 1 + repeats
    return {node for node, count in readers.items() if count > 1}


class Schedule:
    """`stores` go to inputs that the step does not read. `updates` replace inputs at its end."""

    def __init__(self, stores: Sequence[Store], updates: Sequence[Store]) -> None:
        self.kernels: list[Kernel] = []
        self._writer: dict[Node, Kernel] = {}  # the last
        self._inlined: dict[Node, tuple[Reads, int]] = {}  # what each brings into its reader
        roots = [part for each in stores for part in (each.values, each.positions) if part]
        # Counted twice, so that each is stored before any input is replaced.
        roots += [each.values for each in updates] * 2
        nodes = _reachable(roots)
        shared = _shared(nodes, roots)
        for node in nodes:
            self._visit(node, node in shared)
        for store in stores:
            self._copy(store)
        for update in updates:
            readers = [each for each in self.kernels if update.target in each.reads][-1:]
            self._copy(update, *((each, each.reads[update.target]) for each in readers))
        read = {node for each in self.kernels for node in each.reads if node not in each.computed}
        for kernel in self.kernels:
            kernel.stores = [
                e for e in kernel.stores if e.target in read or e.target not in kernel.computed
            ]

    def _needs(self, sources: Sequence[Node], is_aligned: bool) -> tuple[Reads, int]:
        reads: Reads = {}
        cost = 1
        for source in set(sources):
            theirs, their_cost = self._inlined[source]
            _merge(reads, theirs, is_aligned)
            cost += their_cost
        return reads, cost

    def _visit(self, node: Node, is_shared: bool) -> None:
        if node.op == "assemble":
            for positions, values in zip(node.sources[::2], node.sources[1::2], strict=True):
                earlier = (
                    [(self._writer[node], False)] if node.argument and node in self._writer else []
                )
                self._copy(Store(values, node, positions), *earlier)
        elif node.op in ANCHORS:
            reads, cost = self._needs(node.sources, False)
            kernel = Kernel(
                len(self.kernels), node.size, node, [Store(node, node)], {node}, reads, cost
            )
            self.kernels.append(kernel)
            self._writer[node] = kernel
        elif node.op != "input":
            reads, cost = self._needs(node.sources, node.op not in _REARRANGES)
            if node.op in _NOT_COMPUTED:
                self._inlined[node] = reads, cost - 1
                return
            is_load = node.op == "take" and node.size == 1  # as quick as reading a stored copy
            if not ((is_shared and reads and not is_load) or cost > _MOST_INLINED):
                self._inlined[node] = reads, cost
                return
            self._add(Store(node, node), reads, cost).computed.add(node)
        self._inlined[node] = {node: node.op != "assemble"}, 1

    def _copy(self, store: Store, *after: tuple[Kernel, bool]) -> None:
        reads, cost = self._needs([store.values, store.positions or store.values], True)
        self._add(store, reads, cost, *after)

    def _add(self, store: Store, reads: Reads, cost: int, *after: tuple[Kernel, bool]) -> Kernel:
        """It comes after some kernels, each with whether it may also be part of that one."""
        before = [(self._writer[node], own) for node, own in reads.items() if node in self._writer]
        before += after
        latest = max((each for each, _ in before), key=lambda each: each.number, default=None)
        # Failing that, it shares the newest launch if that is plain and of its size.
        candidates = [latest, *(each for each in self.kernels[-1:] if not each.anchor)]
        for kernel in filter(None, candidates):
            fits = kernel.size == store.values.size and kernel.cost + cost <= _MOST_IN_A_KERNEL
            is_open = not (kernel.anchor and kernel.anchor.op == "twister")
            if fits and is_open and all(may_join for each, may_join in before if each is kernel):
                break
        else:
            self.kernels.append(kernel := Kernel(len(self.kernels), store.values.size))
        kernel.stores.append(store)
        kernel.cost += cost
        _merge(kernel.reads, reads)
        if kernel.number >= self._writer.get(store.target, kernel).number:
            self._writer[store.target] = kernel
        return kernel
