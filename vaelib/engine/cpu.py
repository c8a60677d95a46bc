"""Run a step on the processor, in compiled code that neither allocates nor returns to Python."""

import time
from collections import Counter
from typing import Any

import numpy as np

from .compiler import crew, kernels
from .compiler.code import compiled
from .compiler.places import Buffer
from .compiler.plan import Plan
from .loop import Arrays, Result, Step, finished

# Planning a step takes some milliseconds, so the latest workspaces are kept, up to these limits.
MAX_IDLE, MAX_IDLE_BYTES, MAX_PLANS = 64, 100_000_000, 8
_idle: dict[tuple, "Workspace"] = {}


class Workspace:
    """The held inputs of one step at one size, and its plan for each number of rows."""

    def __init__(self, step: Step, shapes: dict[str, tuple], threads: int) -> None:
        self.step, self.shapes = step, shapes
        held = (name for name in shapes if name not in step.fed)
        self.held = {name: Buffer(shapes[name], step.dtype) for name in held}
        self.streams: dict[str | int, np.ndarray] = {}
        self.mailboxes = crew.new_mailboxes(threads)
        self.plans: dict[int, Plan] = {}
        self.bytes = 0

    def plan(self, rows: int) -> Plan:
        if rows not in self.plans:
            fed = {name: (rows, *self.shapes[name])[: x.ndim] for name, x in self.step.fed.items()}
            plan = Plan(self.step, self.shapes | fed, self.held, self.streams, self.mailboxes)
            self.plans = dict([*self.plans.items()][1 - MAX_PLANS :]) | {rows: plan}
            self.bytes = sum(buffer.memory.nbytes for buffer in self.held.values())
            self.bytes += sum(plan.jobs.bytes for plan in self.plans.values())
        return self.plans[rows]

    def run(self, held: Arrays, sources: dict, sizes: list[int]) -> list[np.ndarray]:
        """Each output, end to end. A source is an array, and the rows to take from it or None."""
        counts = Counter(sizes)
        plans = {rows: self.plan(rows) for rows in counts}
        outputs = []
        for shapes in zip(*(plan.output_shapes for plan in plans.values()), strict=True):
            if len({shape[1:] for shape in shapes}) > 1:
                raise ValueError("Only an output's first axis may depend on the number of rows.")
            length = sum(n * shape[0] for n, shape in zip(counts.values(), shapes, strict=True))
            outputs.append(np.empty((length, *shapes[0][1:]), self.step.dtype))
        for name, buffer in self.held.items():
            buffer.array[...] = held[name]
        for key, stream in self.streams.items():
            data, order = sources[key] if isinstance(key, str) else (outputs[key], None)
            stream[:] = data.ctypes.data, 0 if order is None else order.ctypes.data, 0
        jobs = b"".join(map({rows: plan.job for rows, plan in plans.items()}.__getitem__, sizes))
        if any(plan.jobs.shares for plan in plans.values()):
            with crew.at_work(self.mailboxes):
                _take_steps(jobs)
        else:
            _take_steps(jobs)
        return outputs


class CpuLoop:
    """The default `Loop`. Its `run` raises NotImplementedError for a graph that it refuses."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step = step
        self.tables = {name: np.ascontiguousarray(x, step.dtype) for name, x in tables.items()}
        self._large: dict[tuple, Workspace] = {}

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> Result:
        return finished(*self.compute(held, feeds, sizes))

    def compute(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> tuple[Arrays, list]:
        step, steps = self.step, sizes.tolist()
        n_rows, held = sum(steps), step.values(held)
        sources = {name: self._source(name, feeds[name], len(steps), n_rows) for name in step.fed}
        shapes = {name: np.shape(value) for name, value in held.items()}
        shapes |= {name: data.shape[1:] for name, (data, _) in sources.items()}

        # Borrow a workspace, so that no other thread can use it. A large one stays with this loop.
        key = step, *shapes.values(), (threads := crew.size())
        space = self._large.pop(key, None) or _idle.pop(key, None)
        space = space or Workspace(step, shapes, threads)
        size, outputs = space.bytes, space.run(held, sources, steps)
        updated = {name: space.held[name].array.copy("K") for name in step.updates}
        (_idle if space.bytes <= MAX_IDLE_BYTES else self._large)[key] = space
        if space.bytes != size:
            _forget_the_oldest()

        if any(faults.any() for faults in outputs[len(step.outputs) :]):
            raise IndexError("An index from the data, such as a label, is past its axis's end.")
        return updated, outputs[: len(step.outputs)]

    def _source(self, name: str, feed: Any, n_steps: int, n_rows: int) -> tuple[np.ndarray, Any]:
        """Kernels check no bounds, so check them here."""
        table, ndim = self.tables.get(name), self.step.fed[name].ndim
        feed = np.ascontiguousarray(feed, self.step.dtype if table is None else np.int64)
        data, order = (feed, None) if table is None else (table, feed)
        if len(feed) != (n_rows if ndim else n_steps) or data.ndim != max(ndim, 1):
            raise ValueError(f"The feed {name!r} has the wrong shape, {feed.shape}.")
        # Seen without its sign, a negative row number is a huge one.
        if order is not None and (order.ndim > 1 or order.view(np.uint64).max() >= len(data)):
            raise ValueError(f"The feed {name!r} names a row that its table lacks.")
        return data, order


def _forget_the_oldest() -> None:
    total = 0
    for count, (key, space) in enumerate([*_idle.items()][::-1]):
        total += space.bytes
        if count >= MAX_IDLE or total > MAX_IDLE_BYTES:
            _idle.pop(key, None)


def _take_steps(jobs: bytes) -> None:
    """Come back to Python a few times a second, so that an interrupt is heard."""
    in_turn, done, count = compiled(kernels.in_turn, "float32"), 0, 2
    while now := jobs[16 * done : 16 * (done + count)]:
        began = time.monotonic()
        in_turn(len(now) // 16, np.frombuffer(now, np.int64).ctypes.data)
        done += count
        count *= 4 if time.monotonic() - began < 0.05 else 1
