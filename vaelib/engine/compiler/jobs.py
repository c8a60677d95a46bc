"""The kernel calls of one step, and the memory and machine code that they point to."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from . import crew, kernels
from .code import compiled, lanes
from .places import Buffer, Place
from .values import Shape, lane_axis

Job = tuple[int, int]  # A kernel's address, and that of its arguments.
SHARE = 6000  # The fewest elementwise operations that are worth handing to a thread.


class Jobs:
    def __init__(self, dtype: str, mailboxes: np.ndarray) -> None:
        self.dtype, self.mailboxes, self.threads = dtype, mailboxes, len(mailboxes)
        self.size, self.lanes = np.dtype(dtype).itemsize, lanes(dtype)
        self.listed: list[Job] = []
        self.shares = False
        self.bytes = 0
        self._kept: list[Any] = []
        self._free: dict[tuple, list[Buffer]] = defaultdict(list)

    def job(self, write: Callable, form: tuple, *args: Any) -> Job:
        """A call of a kernel. An argument that is not one word is passed by its address."""
        self._kept.append(kernel := compiled(write, self.dtype, *form))
        return kernel.address, self.keep([a if np.isscalar(a) else self.keep(a) for a in args])

    def in_turn(self, jobs: list[Job]) -> Job:
        words = (word for job in jobs for word in job)
        return jobs[0] if len(jobs) == 1 else self.job(kernels.in_turn, (), len(jobs), *words)

    def add(self, *parts: Job) -> None:
        """List jobs that may run side by side."""
        if len(parts) > 1:
            self.shares = True
            parts = (self.job(crew.share, (), len(parts) - 1, parts, self.mailboxes.ctypes.data),)
        self.listed += parts

    def parts(self, length: int, work: float, unit: int = 1) -> list[slice]:
        """A length, cut at whole units for as many threads as the work is worth."""
        units = -(-length // unit)
        count = int(max(1, min(self.threads, work // SHARE, units)))
        cuts = [min(-(-units * k // count) * unit, length) for k in range(count + 1)]
        return [slice(*ends) for ends in pairwise(cuts)]

    def keep(self, words: Any) -> int:
        self._kept.append(array := np.array(words, np.int64, order="C"))
        self.bytes += array.nbytes
        return array.ctypes.data

    def buffer(self, shape: Shape, fill: Any = None, axis: int | None = None) -> Buffer:
        """Reusing a finished buffer keeps a step's memory small enough to stay in cache."""
        if fill is None and (free := self._free[shape, lane_axis(shape) if axis is None else axis]):
            return free.pop()
        self._kept.append(buffer := Buffer(shape, self.dtype, axis))
        self.bytes += buffer.memory.nbytes
        if fill is not None:
            with np.errstate(over="ignore"):
                buffer.array[...] = fill
        return buffer

    def release(self, buffer: Buffer) -> None:
        self._free[buffer.place.shape, buffer.place.axis].append(buffer)

    def gather(self, targets: Any, starts: np.ndarray, offsets: Any, length: int) -> None:
        """Fill columns of this length from starts[j] + offsets[i]. A table may be an address."""
        targets, offsets = (self.keep(a) if np.ndim(a) else a for a in (targets, offsets))
        squares = min(len(starts), length) >= self.lanes and (np.diff(starts) == self.size).all()
        jobs = []
        for part in self.parts(len(starts), len(starts) * length, self.lanes):
            count = part.stop - part.start
            write = kernels.transpose if squares and count >= self.lanes else kernels.gather
            jobs.append(
                self.job(write, (), count, length, targets + 8 * part.start, starts[part], offsets)
            )
        self.add(*jobs)

    def copy(self, source: Place, target: Place) -> None:
        """Copy from any place to one whose columns have no gaps."""
        others = [k for k in range(len(source.shape)) if k != target.axis]
        down = [] if target.axis is None else [target.axis]
        targets, tables = target.table(others), separated(source, others, down)
        if tables is not None:
            self.gather(targets, tables[0], tables[1], len(tables[1]))
            return
        rows = zip(targets, source.table(others, down), strict=True)
        jobs = [self.job(kernels.gather, (), 1, len(row), [at], [0], row) for at, row in rows]
        self.add(self.in_turn(jobs))

    def packed(self, place: Place, borrowed: list[Buffer], axis: int | None = None) -> Place:
        """A copy in a buffer, which is added to `borrowed`. Its columns run along `axis`."""
        axis = axis if axis is None or place.shape[axis] > 1 else None
        borrowed.append(buffer := self.buffer(place.shape, axis=axis))
        self.copy(place, buffer.place)
        return buffer.place


def separated(place: Place, first: list[int], second: list[int]) -> list[np.ndarray] | None:
    """Two tables that add up to every address, one for each group of axes, if there are such."""
    shape = place.starts.shape  # The step down a column belongs to one group, so it cannot matter.
    starts = Place(shape, place.starts).table(first, second)
    if (starts - starts[:, :1] != starts[:1] - starts[0, 0]).any():
        return None
    offsets = place.table(second)
    return [place.table(first), offsets - offsets[0]]
