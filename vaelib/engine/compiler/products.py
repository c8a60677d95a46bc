"""List the jobs of a product. The operands stay where they are, so a convolution copies nothing."""

import math

import numpy as np

from . import kernels
from .code import REGISTERS
from .jobs import Job, Jobs, separated
from .places import Buffer, Place

TALLEST = REGISTERS // 8  # A tile's height in vectors. Six columns then fill most registers.
DEEPEST = 1024  # Longer sums are done in parts, so that their operands stay in cache.
CACHED = 50_000  # An operand with more numbers is fetched ahead of its use.


def add_product(
    jobs: Jobs, a: Place, b: Place, out: Place, summed: list[int], borrowed: list[Buffer]
) -> None:
    assert out.axis is not None
    if a.shape[out.axis] == 1:
        a, b = b, a
    m, n = ([k for k, size in enumerate(x.shape) if size > 1 and k not in summed] for x in (a, b))
    rows, columns = (math.prod(out.shape[k] for k in axes) for axes in (m, n))
    depth = math.prod(a.shape[k] for k in summed)
    work = (rows + 12) * (columns + 1) * depth / 50

    def runs(x: Place, axis: int) -> Place | None:
        place = x.along(axis)
        return place if place and place.stride == jobs.size else None

    down = runs(a, out.axis)
    # A transpose lets `combine` do the work, which is quicker. It pays if both operands are wide.
    if not down and min(rows, columns) < (128 if depth > 256 else 32):
        for axis in summed:
            if (left := runs(a, axis)) and (right := runs(b, axis)):
                # The right operand is read again and again, so it had better fit in cache.
                if columns > max(rows, 64):
                    left, right, m, n = right, left, n, m
                _inner(jobs, left, right, out, (m, n, [k for k in summed if k != axis]), work)
                return
    if rows >= 1000 and columns * depth > CACHED and not runs(b, summed[-1]):
        b = jobs.packed(b, borrowed, summed[-1])  # So many rows repay reading it in order.
    tables = separated(b, n, summed) or separated(jobs.packed(b, borrowed), n, summed)
    assert tables is not None
    down = down or jobs.packed(a, borrowed, out.axis)
    _combine(jobs, down, tables, out, ([k for k in m if k != out.axis], n, summed), work)


def _combine(jobs: Jobs, a: Place, b: list, out: Place, axes: tuple, work: float) -> None:
    (b_columns, b_rows), (outer, n, summed) = b, axes
    length, depth, vector = a.shape[a.axis or 0], len(b_rows), jobs.lanes * jobs.size
    a_columns, out_columns = jobs.keep(a.table(outer, summed)), out.table(n)
    vectors = -(-length // jobs.lanes)
    tall = np.array_split(np.arange(vectors), -(-vectors // TALLEST))
    # Each has its height, then what the kernel calls a panel.
    panels = np.array([
        (len(v), a_columns + 8 * depth * p, vector * v[0], shift + vector * v[0],
         length - jobs.lanes * v[-1])
        for p, shift in enumerate(out.table(outer) - out_columns[0])
        for v in tall
    ])  # fmt: skip

    def job(panels: np.ndarray, part: slice) -> Job:
        width = _tile(len(out_columns[part]), (1, 2, 4, 5, 6))
        starts, to = (_whole_tiles(x[part], width) for x in (b_columns, out_columns))
        ahead = 16 * (len(to) * depth > CACHED)
        starts = np.resize(starts, len(starts) + ahead + 8)
        calls = []
        for terms in _cut(depth, DEEPEST):
            for height in np.unique(panels[:, 0]).tolist():
                some = panels[panels[:, 0] == height, 1:] + [8 * terms.start, 0, 0, 0]
                sizes = len(some), some, len(b_rows[terms]), b_rows[terms], len(to), starts, to
                calls.append(
                    jobs.job(kernels.combine, (height, width, ahead), *sizes, terms.start > 0)
                )
        return jobs.in_turn(calls)

    # Sharing out columns leaves each thread the same units in every layer's kernels.
    height = len(panels) * jobs.lanes * TALLEST
    if height > 8 * len(out_columns) and len(panels) >= 2 * jobs.threads:
        jobs.add(*(job(panels[part], slice(None)) for part in jobs.parts(len(panels), work)))
    else:
        jobs.add(*(job(panels, part) for part in jobs.parts(len(out_columns), work)))


def _inner(jobs: Jobs, a: Place, b: Place, out: Place, axes: tuple, work: float) -> None:
    m, n, outer = axes
    length = a.shape[a.axis or 0]
    a_columns, b_columns, out_columns = a.table(m, outer), b.table(n, outer), out.table(n)
    out_rows = out.table(m) - out_columns[0]

    def job(rows: slice, columns: slice) -> Job:
        height = _tile(len(out_rows[rows]), range(1, TALLEST + 1))
        width = _tile(len(out_columns[columns]), (1, 2, 4, 5))
        to = _whole_tiles(out_rows[rows], height), _whole_tiles(out_columns[columns], width)
        calls: list[Job] = []
        for pairs in _cut(a_columns.shape[1], max(1, DEEPEST // length)):
            left = _by_tile(a_columns[rows, pairs], height)
            right = _by_tile(b_columns[columns, pairs], width)
            for terms in _cut(length, DEEPEST, jobs.lanes):
                sizes = len(to[0]), len(to[1]), left.shape[1], terms.stop - terms.start
                tables = left + jobs.size * terms.start, right + jobs.size * terms.start
                form, adds = (height, width), bool(calls)
                calls.append(jobs.job(kernels.inner, form, *sizes, *tables, *to, adds))
        return jobs.in_turn(calls)

    if len(out_rows) > 4 * len(out_columns):
        jobs.add(*(job(part, slice(None)) for part in jobs.parts(len(out_rows), work)))
    else:
        jobs.add(*(job(slice(None), part) for part in jobs.parts(len(out_columns), work)))


def _tile(length: int, sides: range | tuple[int, ...]) -> int:
    """The side that covers a length for the least work. Each tile costs about one more."""
    return min(sides, key=lambda side: -(-length // side) * (side + 1))


def _whole_tiles(table: np.ndarray, side: int) -> np.ndarray:
    """Fill the last tile with the last row, which is then computed more than once."""
    return table[np.minimum(np.arange(len(table) + -len(table) % side), len(table) - 1)]


def _by_tile(table: np.ndarray, side: int) -> np.ndarray:
    return _whole_tiles(table, side).reshape(-1, side, table.shape[1]).swapaxes(1, 2)


def _cut(length: int, most: int, unit: int = 1) -> list[slice]:
    """Parts of about equal length."""
    size = math.ceil(length / math.ceil(length / most) / unit) * unit
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
