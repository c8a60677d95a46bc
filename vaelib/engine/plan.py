"""Give each of a step's values a buffer, and list the kernel calls that fill them.

Only this last stage sees sizes, so other data, widths or batches never mean another compile.
"""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba.extending import get_cython_function_address

from . import crew
from .fusion import Task
from .loop import Step
from .lowering import Lowering, Shape, Value

LANES = 16  # Buffers are padded to whole vector registers, so that loops have no slow tail.
SHARE = 6000  # The fewest numbers that are worth handing to a thread.
SMALL_STEP = 120_000  # Below this effort, moving data between cores costs more than sharing saves.


class Compiled(NamedTuple):
    step: Step
    graph: Lowering
    tasks: list[Task]
    kernels: dict[str, Any]  # Shared kernels by name, and elementwise ones by source.


class Workspace:
    """The memory that a loop's plans have in common. A fed input's shape is that of one row."""

    def __init__(self, step: Step, shapes: dict[str, tuple[int, ...]]) -> None:
        self.shapes = shapes
        self.held = {name: _buffer(shapes[name], step.dtype) for name in step.held}
        self.streams = np.zeros((len(step.fed) + len(step.outputs), 2), np.int64)
        self.clock = np.zeros(2, np.int64)  # The steps and the rows done so far.
        self.mailboxes = crew.new_mailboxes()


class Plan:
    """The kernel calls of one step on `rows` rows. It owns the memory that they point to."""

    def __init__(self, compiled: Compiled, space: Workspace, rows: int) -> None:
        step, graph, tasks, self.kernels = compiled
        self.space, self.dtype = space, np.dtype(step.dtype)
        self.shapes = space.shapes | {name: (rows, *space.shapes[name]) for name in step.fed}
        effort = sum(self._effort(t.writes[0]) for t in tasks if t.writes[0].kind == "dot")
        self.threads = crew.size() if effort > SMALL_STEP else 1
        self.memory: list[np.ndarray] = []
        self.free: dict[int, list[int]] = defaultdict(list)
        self.jobs: list[int] = []
        self.at = {graph.inputs[name]: address(buffer) for name, buffer in space.held.items()}
        self.at |= {new: self.at[graph.inputs[name]] for name, new in graph.updates.items()}
        lasting, streams = {*self.at, *graph.outputs}, map(address, space.streams)

        for name in step.fed:
            self._take(graph.inputs[name], next(streams))
        emit: dict[str, Any] = {"elementwise": self._elementwise, "dot": self._dot}
        last_use = {value: task for task in tasks for value in task.reads}
        for task in tasks:
            places = [self._place(value) for value in task.reads + task.writes]
            emit.get(task.writes[0].kind, self._spread_or_sum)(task, *places)
            # Reusing a finished buffer keeps a step's memory small enough to stay in cache.
            for value in dict.fromkeys(task.reads):
                if value.inputs and last_use[value] is task and value not in lasting:
                    self.free[self._size(value.shape)].append(self.at[value])
        for value in graph.outputs:
            size, place = self._size(value.shape), self._place(value)
            self._add("put", [(size, place, next(streams), self._now(value))])
        self.address = self._keep([rows, len(self.jobs) // 2, *self.jobs])

    def _take(self, value: Value, stream: int) -> None:
        (rows, width), out = self._matrix(value.shape), self._place(value)
        rest = width, stream, self._now(value)
        parts = self._parts(width, rows * width)
        self._add("take", [(rows, n, j, self._skip(out, j * rows), *rest) for j, n in parts])

    def _elementwise(self, task: Task, *places: int) -> None:
        size = self._size(task.writes[0].shape)
        self._require(task, [size if read.shape else 1 for read in task.reads])
        moves = [bool(value.shape) for value in task.reads + task.writes]
        parts = self._parts(_padded(size), size, LANES) if moves[-1] else [(0, 1)]
        starts = [
            [self._skip(p, i * m) for p, m in zip(places, moves, strict=True)] for i, _ in parts
        ]
        self._add(task.source, [(n, *at) for (_, n), at in zip(parts, starts, strict=True)])

    def _spread_or_sum(self, task: Task, source: int, out: int) -> None:
        kind, (large, small) = task.writes[0].kind, task.writes[0].detail
        rows, columns = self._matrix(large) if any(small) else (self._size(large), 1)
        line = "column" if any(small[:1]) else "row"
        if kind == "spread":
            self._require(task, [rows if line == "column" else columns])
        # How far the input and the output move on for each column. All columns add into one.
        moves = (int(line == "row"), rows) if kind == "spread" else (rows, 1)
        parts = (
            [(0, columns)]
            if (kind, line) == ("sum", "column")
            else self._parts(columns, rows * columns)
        )
        starts = [
            (n, self._skip(source, j * moves[0]), self._skip(out, j * moves[1])) for j, n in parts
        ]
        self._add(f"{kind}_{line}", [(rows, *start) for start in starts])

    def _dot(self, task: Task, a: int, b: int, out: int) -> None:
        flip_a, flip_b, inner = task.writes[0].detail
        (m, n), k = self._matrix(task.writes[0].shape), self._size((inner,))
        self._require(task, [m * k, k * n])
        name = "sgemm" if self.dtype == "float32" else "dgemm"
        gemm = get_cython_function_address("scipy.linalg.cython_blas", name)
        one, zero = self._keep([1], self.dtype), self._keep([0], self.dtype)
        a_stride, b_stride = k if flip_a else m, n if flip_b else k

        def block(i: int, rows: int, j: int, columns: int) -> tuple[int, ...]:
            # BLAS takes even its letters and numbers by address. It reads each one's low bytes.
            numbers = [b"NT"[flip_a], b"NT"[flip_b], rows, columns, k, a_stride, b_stride, m]
            first = self._keep(numbers)
            *head, lda, ldb, ldc = range(first, first + 64, 8)
            left, right = (
                self._skip(a, i * k if flip_a else i),
                self._skip(b, j if flip_b else j * k),
            )
            return gemm, *head, one, left, lda, right, ldb, zero, self._skip(out, j * m + i), ldc

        # Sharing out columns leaves each thread the same units in every layer's kernels.
        work = self._effort(task.writes[0])
        if m > 8 * n:
            self._add("blas", [block(i, rows, 0, n) for i, rows in self._parts(m, work, LANES)])
        else:
            self._add("blas", [block(0, m, j, columns) for j, columns in self._parts(n, work)])

    def _parts(self, length: int, work: int, unit: int = 1) -> list[tuple[int, int]]:
        """Cut a length into a start and a count for each thread that the work is worth."""
        count = max(1, min(self.threads, work // SHARE, length // unit))
        cuts = [length * k // count // unit * unit for k in range(count)]
        return [(start, end - start) for start, end in pairwise([*cuts, length])]

    def _effort(self, dot: Value) -> int:
        """A product's work, as so many elementwise numbers. A thin one is bound by its reading."""
        (m, n), k = self._matrix(dot.shape), self._size(dot.detail[2:])
        return (m + 12) * n * k // 50

    def _add(self, kernel: str, parts: list[tuple[int, ...]]) -> None:
        """Call a kernel with each part's arguments: side by side, if there are several."""
        jobs = [word for args in parts for word in (self.kernels[kernel].address, self._keep(args))]
        if len(parts) == 1:
            self.jobs += jobs
        else:
            self._add("share", [(len(parts), self._keep(jobs), address(self.space.mailboxes))])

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
                self.at[value] = address(self.memory[-1])
            if value.kind in ("constant", "length"):
                is_length = value.kind == "length"
                self.memory[-1][0] = self._size((value.detail,)) if is_length else value.detail
        return self.at[value]

    def _now(self, value: Value) -> int:
        """The address of the count that says where `value` is in its stream."""
        return address(self.space.clock[bool(value.shape) :])

    def _keep(self, numbers: Any, dtype: Any = np.int64) -> int:
        self.memory.append(np.array(numbers, dtype))
        return address(self.memory[-1])

    def _skip(self, place: int, numbers: int) -> int:
        return place + numbers * self.dtype.itemsize

    def _size(self, shape: Shape) -> int:
        return math.prod(self.shapes[name][axis] for name, axis in filter(None, shape))

    def _matrix(self, shape: Shape) -> tuple[int, int]:
        return self._size(shape[:1]), self._size(shape[1:])


def address(array: np.ndarray) -> int:
    return array.ctypes.data


def _padded(size: int) -> int:
    return -(-size // LANES) * LANES


def _buffer(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros in column order that start on a cache line and have padding after them."""
    size = math.prod(shape)
    memory = np.zeros(_padded(size) + LANES, dtype)
    start = -address(memory) % 64 // memory.itemsize
    return memory[start : start + size].reshape(shape, order="F")
