"""Compiling a step: its kernels, their launches, and where every array lies."""

from collections.abc import Mapping

import numpy as np

from tabtrain.gpu.device import LAUNCH_WORDS, MOST_BUFFERS, MOST_WORKGROUPS, DeviceError
from tabtrain.gpu.expressions import Address
from tabtrain.gpu.fusion import Schedule
from tabtrain.gpu.kernels import write_kernel
from tabtrain.gpu.memory import TOO_LITTLE_MEMORY, Allocator
from tabtrain.gpu.nodes import Node
from tabtrain.gpu.per_step import MOST_STEPS
from tabtrain.gpu.step import Step

Name = tuple[str, int]  # of an input
_TABLES = {"rows", "batch", "per step", "result"}  # these have a row for each step
_TABLE_WORDS = 1 << 22  # in all, unless one step needs more


class Program:
    """The resident inputs fill the first buffers. `sizes` are those of its own, which follow."""

    def __init__(self, step: Step, resident: Mapping[Name, Address], buffers: int) -> None:
        kernels = Schedule(step.stores, step.updates).kernels
        used = [
            [*(e for e in each.reads if e not in each.computed), *(e.target for e in each.stores)]
            for each in kernels
        ]
        last_use = {node: at for at, nodes in enumerate(used) for node in nodes}
        allocator = Allocator(buffers)
        inputs = [node for node in last_use if node.op == "input"]
        # The words in a row of each table.
        self.tables = {e.argument: e.size // MOST_STEPS for e in inputs if e.argument[0] in _TABLES}
        self.most_steps = max(min(_TABLE_WORDS // (sum(self.tables.values()) or 1), MOST_STEPS), 1)
        self.addresses = dict(resident)
        for node in inputs:
            if (name := node.argument) not in resident:
                words = self.tables[name] * self.most_steps if name in self.tables else node.size
                self.addresses[name] = allocator.allocate(words)
        addresses: dict[Node, Address] = {node: self.addresses[node.argument] for node in inputs}
        sources: dict[str, int] = {}
        self.launches = np.zeros((len(kernels), LAUNCH_WORDS), np.uint32)
        self.work = np.zeros(len(kernels))
        for at, (kernel, nodes) in enumerate(zip(kernels, used, strict=True)):
            for node in nodes:
                if node not in addresses:
                    addresses[node] = allocator.allocate(node.size)
            source, workgroups, arguments, self.work[at] = write_kernel(kernel, addresses)
            grid = min(workgroups, MOST_WORKGROUPS), -(-workgroups // MOST_WORKGROUPS)
            row = sources.setdefault(source, len(sources)), *grid, *arguments
            self.launches[at, : len(row)] = row
            for node in dict.fromkeys(nodes):
                if last_use[node] == at and node.op != "input":
                    allocator.release(addresses[node], node.size)
        self.kernels, self.sizes = list(sources), allocator.sizes
        if buffers + len(self.sizes) > MOST_BUFFERS:
            raise DeviceError(TOO_LITTLE_MEMORY)
        self.seconds = np.inf  # that a step took, when it last ran
