"""Run a step on the processor: give each value a buffer, and list the kernel calls that fill them.

Only this last stage sees sizes, so other data, widths or batches never mean another compile.
"""

import functools
import math
import time
from collections import defaultdict
from ctypes import POINTER, c_int64
from typing import Any, NamedTuple

import numpy as np
from numba.extending import get_cython_function_address

from . import cache
from .fusion import Task, schedule
from .loop import Arrays, Result, Step, finished
from .lowering import Lowering, Shape, Value

SHARED = ("run", "take", "put", "spread_row", "spread_column", "sum_row", "sum_column", "blas")
LANES = 16  # Buffers are padded to whole vector registers, so that loops have no slow tail.


class Compiled(NamedTuple):
    graph: Lowering
    tasks: list[Task]
    kernels: dict[str, Any]  # Shared kernels by name, and elementwise ones by source.


@functools.cache
def compile_step(step: Step) -> Compiled:
    graph = Lowering(step)
    tasks = schedule(graph, step.dtype)
    shared = (cache.HERE / "kernels.py").read_text("utf-8").replace("float32", step.dtype)
    kernels = {name: (shared, name) for name in SHARED}
    kernels |= {task.source: (task.source, "kernel") for task in tasks if task.source}
    return Compiled(graph, tasks, dict(zip(kernels, cache.load([*kernels.values()]), strict=True)))


class CpuLoop:
    """A `Loop` whose steps run in compiled code without allocating or returning to Python."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step, self.compiled = step, compile_step(step)
        self.tables = {name: np.ascontiguousarray(x, step.dtype) for name, x in tables.items()}
        self.cursors = np.zeros((len(step.fed) + len(step.outputs), 3), np.int64)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.held: dict[str, np.ndarray] = {}
        self.plans: dict[int, Plan] = {}

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> Result:
        step, n_rows = self.step, int(sizes.sum())
        feeds = {name: self._feed(name, feeds[name], len(sizes), n_rows) for name in step.fed}
        shapes = {name: np.shape(held[name]) for name in step.held}
        shapes |= {name: self.tables.get(name, feed).shape[1:] for name, feed in feeds.items()}
        if shapes != self.shapes:
            self.shapes, self.plans = shapes, {}
            self.held = {name: _buffer(shapes[name], step.dtype) for name in step.held}
        for name, buffer in self.held.items():
            buffer[...] = held[name]

        outputs = [np.empty(n_rows if y.ndim else len(sizes), step.dtype) for y in step.outputs]
        streams = [*feeds.items(), *(("", output) for output in outputs)]
        for cursor, (name, array) in zip(self.cursors, streams, strict=True):
            numbered = name in self.tables
            cursor[:] = _address(self.tables.get(name, array)), _address(array) * numbered, 0
        steps = np.empty(len(sizes), np.int64)
        for rows in np.unique(sizes).tolist():
            if rows not in self.plans:
                self.plans[rows] = Plan(self, rows)
            steps[sizes == rows] = self.plans[rows].address

        # Come back to Python a few times a second, so that an interrupt is heard.
        done, count = 0, 4
        while done < len(steps):
            began = time.monotonic()
            args = np.array([min(count, len(steps) - done), _address(steps[done:])], np.int64)
            self.compiled.kernels["run"].ctypes(args.ctypes.data_as(POINTER(c_int64)))
            done += count
            count *= 4 if time.monotonic() - began < 0.05 else 1
        return finished({name: self.held[name].copy("F") for name in step.updates}, outputs)

    def _feed(self, name: str, values: Any, n_steps: int, n_rows: int) -> np.ndarray:
        """Kernels check no bounds, so check them here."""
        table = self.tables.get(name)
        feed = np.ascontiguousarray(values, self.step.dtype if table is None else np.int64)
        if len(feed) != (n_rows if self.step.fed[name].ndim else n_steps):
            raise ValueError(f"The feed {name!r} has the wrong length, {len(feed)}.")
        if table is not None and not 0 <= feed.min() <= feed.max() < len(table):
            raise ValueError(f"The feed {name!r} names a row that its table lacks.")
        return feed


class Plan:
    """The kernel calls of one step on `rows` rows. It owns the memory that they point to."""

    def __init__(self, loop: CpuLoop, rows: int) -> None:
        (graph, tasks, self.kernels), step = loop.compiled, loop.step
        self.dtype = step.dtype
        self.shapes = loop.shapes | {name: (rows, *loop.shapes[name]) for name in step.fed}
        self.memory: list[np.ndarray] = []
        self.free: dict[int, list[int]] = defaultdict(list)
        self.calls: list[int] = []
        self.at = {graph.inputs[name]: _address(buffer) for name, buffer in loop.held.items()}
        self.at |= {new: self.at[graph.inputs[name]] for name, new in graph.updates.items()}
        lasting = {*self.at, *graph.outputs}
        cursors = map(_address, loop.cursors)

        for name in step.fed:
            value = graph.inputs[name]
            self._call("take", *self._matrix(value.shape), next(cursors), self._place(value))
        last_use = {value: task for task in tasks for value in task.reads}
        for task in tasks:
            addresses = [self._place(value) for value in task.reads + task.writes]
            self._emit(task, addresses)
            # Reusing a finished buffer keeps a step's memory small enough to stay in cache.
            for value in set(task.reads) - lasting:
                if value.inputs and last_use[value] is task:
                    self.free[self._size(value.shape)].append(self.at[value])
        for value in graph.outputs:
            self._call("put", self._size(value.shape), next(cursors), self._place(value))
        self.address = self._keep([len(self.calls) // 2, *self.calls], "int64")

    def _emit(self, task: Task, addresses: list[int]) -> None:
        value = task.writes[0]
        if value.kind == "elementwise":
            size = self._size(value.shape)
            self._require(task, [size if read.shape else 1 for read in task.reads])
            self._call(task.source, _padded(size) if value.shape else 1, *addresses)
        elif value.kind == "dot":
            flip_left, flip_right, inner = value.detail
            (m, n), k = self._matrix(value.shape), self._size((inner,))
            self._require(task, [m * k, k * n])
            self._product(flip_left, flip_right, m, n, k, *addresses)
        else:
            large, small = value.detail
            if not any(small):
                line, rows, columns = "row", self._size(large), 1
            else:
                line, (rows, columns) = "column" if small[0] else "row", self._matrix(large)
            if value.kind == "spread":
                self._require(task, [rows if line == "column" else columns])
            self._call(f"{value.kind}_{line}", rows, columns, *addresses)

    def _product(
        self, flip_a: bool, flip_b: bool, m: int, n: int, k: int, a: int, b: int, out: int
    ) -> None:
        gemm = get_cython_function_address(
            "scipy.linalg.cython_blas", "sgemm" if self.dtype == "float32" else "dgemm"
        )
        numbers = [*b"NT"[flip_a : flip_a + 1], *b"NT"[flip_b : flip_b + 1], m, n, k]
        numbers += [k if flip_a else m, n if flip_b else k, m]
        first = self._keep(numbers, "int64")
        *head, a_stride, b_stride, out_stride = range(first, first + 64, 8)
        one, zero = self._keep([1], self.dtype), self._keep([0], self.dtype)
        self._call("blas", gemm, *head, one, a, a_stride, b, b_stride, zero, out, out_stride)

    def _require(self, task: Task, sizes: list[int]) -> None:
        if [self._size(value.shape) for value in task.reads] != sizes:
            raise ValueError(f"The shapes of these arrays do not fit together: {self.shapes}.")

    def _place(self, value: Value) -> int:
        """The address of a value's buffer."""
        if value not in self.at:
            size = self._size(value.shape)
            if value.inputs and self.free[size]:
                self.at[value] = self.free[size].pop()
            else:
                self.memory.append(_buffer((size,), self.dtype))
                self.at[value] = _address(self.memory[-1])
            if value.kind in ("constant", "length"):
                is_length = value.kind == "length"
                self.memory[-1][0] = self._size((value.detail,)) if is_length else value.detail
        return self.at[value]

    def _call(self, kernel: str, *args: int) -> None:
        self.calls += [self.kernels[kernel].address, self._keep(args, "int64")]

    def _keep(self, numbers: Any, dtype: str) -> int:
        self.memory.append(np.array(numbers, dtype))
        return _address(self.memory[-1])

    def _size(self, shape: Shape) -> int:
        return math.prod(self.shapes[name][axis] for name, axis in filter(None, shape))

    def _matrix(self, shape: Shape) -> tuple[int, int]:
        return self._size(shape[:1]), self._size(shape[1:])


def _padded(size: int) -> int:
    return -(-size // LANES) * LANES


def _address(array: np.ndarray) -> int:
    return array.ctypes.data


def _buffer(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    """Zeros in column order that start on a cache line and have padding after them."""
    size = math.prod(shape)
    memory = np.zeros(_padded(size) + LANES, dtype)
    start = -_address(memory) % 64 // memory.itemsize
    return memory[start : start + size].reshape(shape, order="F")
