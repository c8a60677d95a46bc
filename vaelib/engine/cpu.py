"""Run a step on the processor, in compiled code that neither allocates nor returns to Python."""

import contextlib
import functools
import time
from ctypes import c_int64
from typing import Any

import numpy as np

from . import cache, crew
from .fusion import schedule
from .loop import Arrays, Result, Step, finished
from .lowering import Lowering
from .plan import Compiled, Plan, Workspace, address

CONTROL = ("run", "share", "serve", "take", "put")
ARITHMETIC = ("spread_row", "spread_column", "sum_row", "sum_column", "blas")


@functools.cache
def compile_step(step: Step) -> Compiled:
    graph = Lowering(step)
    tasks = schedule(graph, step.dtype)
    shared = (cache.HERE / "kernels.py").read_text("utf-8").replace("float32", step.dtype)
    sources = {name: (shared, name) for name in CONTROL + ARITHMETIC}
    sources |= {task.source: (task.source, "kernel") for task in tasks if task.source}
    kernels = dict(zip(sources, cache.load([*sources.values()]), strict=True))
    return Compiled(step, graph, tasks, kernels)


class CpuLoop:
    """The `Loop` that `fit` and the scores use by default."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step, self.compiled = step, compile_step(step)
        self.tables = {name: np.ascontiguousarray(x, step.dtype) for name, x in tables.items()}
        self.space: Workspace | None = None
        self.plans: dict[int, Plan] = {}

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> Result:
        step, n_rows = self.step, int(sizes.sum())
        feeds = {name: self._feed(name, feeds[name], len(sizes), n_rows) for name in step.fed}
        shapes = {name: np.shape(held[name]) for name in step.held}
        shapes |= {name: self.tables.get(name, feed).shape[1:] for name, feed in feeds.items()}
        if self.space is None or self.space.shapes != shapes:
            self.space, self.plans = Workspace(step, shapes), {}
        space = self.space
        for name, buffer in space.held.items():
            buffer[...] = held[name]

        outputs = [np.empty(n_rows if y.ndim else len(sizes), step.dtype) for y in step.outputs]
        space.streams[:] = [
            (address(self.tables[name]), address(array))
            if name in self.tables
            else (address(array), 0)
            for name, array in [*feeds.items(), *(("", output) for output in outputs)]
        ]
        steps = np.empty(len(sizes), np.int64)
        for rows in np.unique(sizes).tolist():
            if rows not in self.plans:
                self.plans[rows] = Plan(self.compiled, space, rows)
            steps[sizes == rows] = self.plans[rows].address
        shares = any(plan.threads > 1 for plan in self.plans.values())
        serve = functools.partial(self._call, "serve")
        with crew.at_work(space.mailboxes, serve) if shares else contextlib.nullcontext():
            self._take_steps(steps, space.clock)
        return finished({name: space.held[name].copy("F") for name in step.updates}, outputs)

    def _take_steps(self, steps: np.ndarray, clock: np.ndarray) -> None:
        """Come back to Python a few times a second, so that an interrupt is heard."""
        clock[:], count = 0, 4
        while left := len(steps) - int(clock[0]):
            began = time.monotonic()
            self._call("run", min(count, left), address(steps), address(clock))
            count *= 4 if time.monotonic() - began < 0.05 else 1

    def _call(self, kernel: str, *args: int) -> None:
        self.compiled.kernels[kernel].ctypes((c_int64 * len(args))(*args))

    def _feed(self, name: str, values: Any, n_steps: int, n_rows: int) -> np.ndarray:
        """Kernels check no bounds, so check them here."""
        table = self.tables.get(name)
        feed = np.ascontiguousarray(values, self.step.dtype if table is None else np.int64)
        if len(feed) != (n_rows if self.step.fed[name].ndim else n_steps):
            raise ValueError(f"The feed {name!r} has the wrong length, {len(feed)}.")
        if table is not None and not 0 <= feed.min() <= feed.max() < len(table):
            raise ValueError(f"The feed {name!r} names a row that its table lacks.")
        return feed
