"""Run a step on the processor, in compiled code that neither allocates nor returns to Python."""

import time
from typing import Any

import numpy as np

from .compiler import crew, kernels
from .compiler.code import compiled
from .compiler.places import Buffer
from .compiler.plan import Plan
from .compiler.values import LINE
from .loop import Arrays, Result, Step, finished

# For each fed input, a C-ordered array in the step's dtype, and the rows to take from it. With None
# they are taken in turn, and the last is repeated to fill the last step.
Sources = dict[str, tuple[np.ndarray, np.ndarray | None]]
# Planning a step takes some milliseconds, so the latest workspaces are kept, up to these limits.
MAX_IDLE, MAX_IDLE_BYTES, MAX_PLANS = 64, 100_000_000, 8
_idle: dict[tuple, "Workspace"] = {}


class Workspace:
    """The held inputs of one step at one size, and its plan for each number of rows."""

    def __init__(self, step: Step, shapes: dict[str, tuple]) -> None:
        self.step, self.shapes = step, shapes
        held = (name for name in shapes if name not in step.fed)
        self.held = {name: Buffer(shapes[name], step.dtype) for name in held}
        self.updated: dict[str, np.ndarray] = {}  # Read-only copies of what those still hold.
        self.streams: dict[str | int, np.ndarray] = {}
        self.mailboxes = crew.new_mailboxes()
        self.plans: dict[int, Plan] = {}
        self.bytes = 0

    def plan(self, rows: int) -> Plan:
        plan = self.plans.get(rows)
        if plan is None or (plan.is_large and plan.jobs.threads != crew.size()):
            fed = {name: (rows, *self.shapes[name])[: x.ndim] for name, x in self.step.fed.items()}
            plan = Plan(self.step, self.shapes | fed, self.held, self.streams, self.mailboxes)
            self.plans = dict([*self.plans.items()][1 - MAX_PLANS :]) | {rows: plan}
            self.bytes = sum(self.held[n].memory.nbytes for n in [*self.held, *self.step.updates])
            self.bytes += sum(plan.jobs.bytes for plan in self.plans.values())
        return plan

    def run(self, held: Arrays, sources: Sources, sizes: list[int], update: bool) -> list:
        """Each output, end to end."""
        jobs, threads, needs = {}, 1, []
        for rows in set(sizes):
            plan, count = self.plan(rows), sizes.count(rows)
            jobs[rows] = plan.job if update else plan.outputs_job
            threads = max(threads, plan.threads(count))
            needs.append([(count * shape[0], shape[1:]) for shape in plan.output_shapes])
        outputs = []
        for (length, row), *others in zip(*needs, strict=True):
            for more, other in others:
                length += more
                if other != row:
                    raise ValueError("Only an output's first axis may depend on the rows' number.")
            outputs.append(np.empty((length, *row), self.step.dtype))
        for name, buffer in self.held.items():
            if held[name] is not self.updated.get(name):
                _load(buffer, held[name])
        for key, stream in self.streams.items():
            data, order = sources[key] if isinstance(key, str) else (outputs[key], None)
            stream[:] = data.ctypes.data, 0 if order is None else order.ctypes.data, 0, len(data)
        listed = b"".join(map(jobs.__getitem__, sizes))
        if threads > 1:
            with crew.at_work(self.mailboxes[:threads]):
                _take_steps(listed)
        else:
            _take_steps(listed)
        self.updated = _copies({n: self.held[n].array for n in self.step.updates if update})
        return outputs


class CpuLoop:
    """The default `Loop`. Its `run` raises NotImplementedError for a graph that it refuses."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step = step
        self.tables = {name: np.ascontiguousarray(x, step.dtype) for name, x in tables.items()}
        self._large: dict[tuple, Workspace] = {}

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray, update: bool = True) -> Result:
        steps, n_rows = sizes.tolist(), sizes.sum()
        sources = {n: self._source(n, feeds[n], len(steps), n_rows) for n in self.step.fed}
        return finished(*compute(self.step, held, sources, steps, self._large, update))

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


def compute(
    step: Step, held: Arrays, sources: Sources, sizes: list[int], large: dict, update: bool = True
) -> tuple[Arrays, list[np.ndarray]]:
    """The updated inputs and the outputs. A workspace too big to be kept goes to `large`."""
    held = {name: np.asarray(value) for name, value in step.values(held).items()}
    shapes = {name: value.shape for name, value in held.items()}
    shapes |= {name: data.shape[1:] for name, (data, _) in sources.items()}

    # Borrow a workspace, so that no other thread can use it.
    key = step, *shapes.values()
    space = _idle.pop(key, None) or large.pop(key, None) or Workspace(step, shapes)
    size, outputs, updated = space.bytes, space.run(held, sources, sizes, update), space.updated
    (_idle if space.bytes <= MAX_IDLE_BYTES else large)[key] = space
    if space.bytes != size:
        _forget_the_oldest()

    while len(outputs) > len(step.outputs):
        if outputs.pop().any():
            raise IndexError("An index from the data, such as a label, is past its axis's end.")
    return updated, outputs


def _load(buffer: Buffer, value: np.ndarray) -> None:
    """NumPy is slow to turn a large matrix's rows into columns, so a kernel does that."""
    array = buffer.array
    is_large = array.size > 5000 and array.ndim == 2 and min(array.shape) >= LINE
    if not (is_large and value.flags.c_contiguous and value.dtype == array.dtype):
        array[...] = value
        return
    (rows, columns), (row_bytes, size) = value.shape, value.strides
    starts, offsets = size * np.arange(columns), value.ctypes.data + row_bytes * np.arange(rows)
    tables = (table.ctypes.data for table in (buffer.place.starts, starts, offsets))
    compiled(kernels.transpose, array.dtype.name)(columns, rows, *tables)


def _copies(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Read-only, and in one piece of memory, which a system provides far sooner than many."""
    if not arrays:
        return {}
    memory, start, copies = np.empty(sum(x.nbytes for x in arrays.values()), np.uint8), 0, {}
    for name, x in arrays.items():
        copy = copies[name] = np.ndarray(x.shape, x.dtype, memory, start, order="F")
        copy[...], copy.flags.writeable, start = x, False, start + x.nbytes
    return copies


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
        in_turn(len(now) // 16, more=now)
        done += count
        count *= 4 if time.monotonic() - began < 0.05 else 1
