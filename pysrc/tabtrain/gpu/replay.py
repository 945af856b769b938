"""Running a compiled step on batch after batch, many for each exchange with the device."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from time import perf_counter

import numpy as np

from tabtrain.gpu.device import Device
from tabtrain.gpu.memory import Resident, read_words
from tabtrain.gpu.nodes import Array, UntraceableError, values_of, words_of
from tabtrain.gpu.program import Name, Program
from tabtrain.gpu.step import Step

_EXCHANGE_SECONDS = 0.05  # of work that is queued at once, so that the display gets its turns
_SUBMISSION_WORK = 2e9  # about as long on the GPU of a phone
_KEPT_PROGRAMS = 8
_programs: dict[Hashable, Program] = {}


class BranchError(UntraceableError):
    """A branch on a value went the other way than in the trace."""

    def __init__(self, callers: list[object], rows: Array) -> None:
        super().__init__("branches on its values")
        self.callers, self.rows = callers, rows


class Replay:
    def __init__(
        self, device: Device, step: Step, state: Resident, examples: Resident | Sequence[Array]
    ) -> None:
        self.step, self._device, self._examples = step, device, examples
        addresses = {("state", at): each for at, each in enumerate(state.addresses)}
        self._buffers = list(state.buffers)
        if isinstance(examples, Resident):
            for at, (buffer, offset) in enumerate(examples.addresses):
                addresses["examples", at] = len(state.buffers) + buffer, offset
            self._buffers += examples.buffers
        key = step.key, tuple(addresses.items())
        program = _programs.pop(key, None) or Program(step, addresses, len(self._buffers))
        self.program = _programs[key] = program
        if len(_programs) > _KEPT_PROGRAMS:
            del _programs[next(iter(_programs))]
        self.handles = list(map(device.allocate, program.sizes))
        self._buffers += self.handles
        for words, number in step.trace.constants.items():
            self._write(("constant", number), np.frombuffer(words, "u4"))
        self.handles.append(device.load(self._buffers, program.kernels, program.launches))

    def _place(self, name: Name) -> tuple[int, int]:
        buffer, offset = self.program.addresses[name]
        return self._buffers[buffer], 4 * offset

    def _write(self, name: Name, values: Array) -> None:
        if name in self.program.addresses:
            self._device.write(*self._place(name), words_of(values))

    def run(self, batches: Array, first_step: int = 0) -> list[list[Array]]:
        """The results for the first few of these lists of rows: as many as one exchange takes."""
        program, started = self.program, perf_counter()
        count = int(max(min(_EXCHANGE_SECONDS / program.seconds, program.most_steps), 1))
        batches = batches[:count]
        steps = range(first_step, first_step + len(batches))
        self._write(("counter", 0), np.zeros(1, int))
        if isinstance(self._examples, Resident):
            self._write(("rows", 0), batches)
        else:
            for at, each in enumerate(self._examples):
                self._write(("batch", at), each.take(batches.ravel(), 0))
        for at, function in enumerate(self.step.trace.per_step):
            self._write(("per step", at), np.array(list(map(function, steps)), float))
        shares = np.tile(program.work, len(steps)).cumsum() // _SUBMISSION_WORK
        for start, end in pairwise(
            [0, *(np.flatnonzero(np.diff(shares)) + 1).tolist(), len(shares)]
        ):
            self._device.run(self.handles[-1], start, end - start)
        results = self._results(batches)
        program.seconds = max(perf_counter() - started, 1e-6) / len(steps)
        return [[each[at, ...] for each in results] for at in range(len(steps))]

    def _results(self, batches: Array) -> list[Array]:
        stores, count = self.step.stores, len(batches)
        spans = [(*self._place(e.target.argument), count * e.values.size) for e in stores]
        tables = [
            values_of(words, each.values.kind).reshape(count, *each.values.shape)
            for words, each in zip(read_words(self._device, spans), stores, strict=True)
        ]
        wanted = len(self.step.results)
        for failed, (_, callers) in zip(tables[wanted:], self.step.trace.guards, strict=True):
            if failed.any():
                raise BranchError(callers, batches[failed.argmax()])
        return tables[:wanted]
