"""Run a step on the processor, in compiled code that neither allocates nor returns to Python."""

import contextlib
import time
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

import numpy as np

from .compiler import crew, kernels
from .compiler.code import compiled
from .compiler.places import Buffer
from .compiler.plan import Plan
from .loop import Arrays, Result, Step, finished

# Planning a step takes some milliseconds, so the latest workspaces are kept, up to these limits.
MAX_IDLE, MAX_IDLE_BYTES, MAX_PLANS = 64, 100_000_000, 8
_idle: OrderedDict[tuple, "Workspace"] = OrderedDict()


class Workspace:
    """The held inputs of one step at one size, and its plan for each number of rows."""

    def __init__(self, step: Step, shapes: dict[str, tuple], threads: int) -> None:
        self.step, self.shapes = step, shapes
        self.held = {
            name: Buffer(shapes[name], step.dtype) for name in shapes if name not in step.fed
        }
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


class CpuLoop:
    """The default `Loop`. Its `run` raises NotImplementedError for a graph that it refuses."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step = step
        self.tables = {name: np.ascontiguousarray(x, step.dtype) for name, x in tables.items()}
        self._large: dict[tuple, Workspace] = {}

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> Result:
        step, n_rows = self.step, int(sizes.sum())
        feeds = {name: self._feed(name, feeds[name], len(sizes), n_rows) for name in step.fed}
        held = step.values(held)
        shapes = {name: np.shape(value) for name, value in held.items()}
        shapes |= {name: self.tables.get(name, feed).shape[1:] for name, feed in feeds.items()}
        with self._workspace(shapes) as space:
            rows, counts = np.unique(sizes, return_counts=True) if len(sizes) > 1 else (sizes, [1])
            plans = [space.plan(n) for n in rows.tolist()]
            outputs = [
                np.empty((np.dot(counts, [shape[0] for shape in all_]), *all_[0][1:]), step.dtype)
                for all_ in zip(*(plan.output_shapes for plan in plans), strict=True)
            ]
            if len({tuple(shape[1:] for shape in plan.output_shapes) for plan in plans}) > 1:
                raise ValueError("Only an output's first axis may depend on the number of rows.")
            for name, buffer in space.held.items():
                buffer.array[...] = held[name]
            for name, array in [*feeds.items(), *enumerate(outputs)]:
                if name in space.streams:
                    data, order = (
                        (self.tables[name], array) if name in self.tables else (array, None)
                    )
                    space.streams[name][:] = _address(data), _address(order), 0
            with contextlib.ExitStack() as helpers:
                if any(plan.jobs.shares for plan in plans):
                    helpers.enter_context(crew.at_work(space.mailboxes))
                _take_steps(np.array([plan.job for plan in plans])[np.searchsorted(rows, sizes)])
            updated = {name: space.held[name].array.copy("K") for name in step.updates}
        if any(faults.any() for faults in outputs[len(step.outputs) :]):
            raise IndexError(
                "An index from the data, such as a label, is past the end of its axis."
            )
        return finished(updated, outputs[: len(step.outputs)])

    @contextlib.contextmanager
    def _workspace(self, shapes: dict[str, tuple]) -> Iterator[Workspace]:
        """Borrow one, so that no other thread can use it. A large one stays with this loop."""
        key = self.step, *shapes.values(), (threads := crew.size())
        space = self._large.pop(key, None) or _idle.pop(key, None)
        space = space or Workspace(self.step, shapes, threads)
        yield space
        if space.bytes > MAX_IDLE_BYTES:
            self._large = {key: space}
            return
        _idle[key] = space
        while len(_idle) > MAX_IDLE or sum(s.bytes for s in [*_idle.values()]) > MAX_IDLE_BYTES:
            _idle.popitem(last=False)

    def _feed(self, name: str, values: Any, n_steps: int, n_rows: int) -> np.ndarray:
        """Kernels check no bounds, so check them here."""
        table, variable = self.tables.get(name), self.step.fed[name]
        kind = self.step.dtype if table is None else np.int64
        feed = np.ascontiguousarray(values, kind)
        if len(feed) != (n_rows if variable.ndim else n_steps):
            raise ValueError(f"The feed {name!r} has the wrong length, {len(feed)}.")
        if table is not None and not (
            feed.ndim == 1 and 0 <= feed.min() <= feed.max() < len(table)
        ):
            raise ValueError(f"The feed {name!r} names a row that its table lacks.")
        if (feed if table is None else table).ndim != max(variable.ndim, 1):
            raise ValueError(f"The feed {name!r} has the wrong number of axes.")
        return feed


def _address(array: np.ndarray | None) -> int:
    return 0 if array is None else array.ctypes.data


def _take_steps(jobs: np.ndarray) -> None:
    """Come back to Python a few times a second, so that an interrupt is heard."""
    in_turn, done, count = compiled(kernels.in_turn, "float32"), 0, 2
    while done < len(jobs):
        began, now = time.monotonic(), jobs[done : done + count]
        in_turn(len(now), _address(now))
        done += count
        count *= 4 if time.monotonic() - began < 0.05 else 1
