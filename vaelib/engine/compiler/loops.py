"""List the jobs of a task of maps and reductions."""

import math

import numpy as np

from . import kernels
from .jobs import Jobs
from .places import Buffer, Place, pitch
from .schedule import Task
from .values import LINE, Value, lane_axis


def add_loop(jobs: Jobs, task: Task, places: dict[Value, Place], borrowed: list[Buffer]) -> None:
    last = task.writes[0]
    shape = last.inputs[0].shape if last.kind == "reduce" else last.shape
    axis = lane_axis(shape)
    length = 1 if axis is None else shape[axis]
    others = [k for k in range(len(shape)) if k != axis]
    formula: list[tuple] = []
    line: dict[Value, int] = {}
    singles, columns, moving = [], [], []  # What the kernel reads once, and for each column.

    def read(value: Value) -> int:
        place = places[value].along(axis)
        if place is None or (place.stride not in (0, jobs.size) and axis is not None):
            place = jobs.packed(places[value], borrowed, axis)
        steps = axis is not None and place.stride != 0
        if not steps and place.starts.size == 1:
            singles.append(place.starts.item())
            return write(kernels.ONCE)
        columns.append(place._replace(shape=shape).table(others))
        moving.append(steps)
        return write(kernels.COLUMN if steps else kernels.EACH_COLUMN)

    def write(*words: object) -> int:
        formula.append(words)
        return len(formula) - 1

    def operand(value: Value) -> int:
        # Each use of a number is read afresh, so equal numbers make no formula of their own.
        if value not in line or value.kind == "constant":
            line[value] = read(value)
        return line[value]

    results, targets, across = {}, {}, False
    for value in (value for value in task.values if value not in task.reads):
        operands = [operand(parent) for parent in value.inputs]
        if value in task.writes:
            target = places[value].along(axis) or places[value]
            targets[value] = target._replace(shape=shape).table(others)
        if value.kind == "map":
            line[value] = write(value.detail, *operands)
            results[value] = line[value], None
        elif lane_axis(value.shape) != axis:
            results[value] = operands[0], value.detail
        else:  # Join each column to its result so far; the first, to a column of neutral numbers.
            so_far, across = targets[value].copy(), True
            neutral = jobs.buffer((length,), kernels.NEUTRAL[value.detail]).place.starts.item()
            so_far[np.unique(so_far, return_index=True)[1]] = neutral
            columns.append(so_far)
            moving.append(True)
            results[value] = write(value.detail, write(kernels.COLUMN), *operands), None

    kept = tuple(results[value] for value in task.writes)
    down = any(name for _, name in kept)
    table = np.column_stack([*columns, *(targets[value] for value in task.writes)])
    steps = jobs.size * np.array([*moving, *(name is None for _, name in kept)])
    if not (down or across) and (np.diff(table, axis=0) == length * steps).all() and steps.all():
        table, length, padded = table[:1], length * len(table), False  # It is one long column.
    else:
        padded = pitch(length) % LINE == 0

    work = math.prod(shape) * len(formula) / 10
    form, enough = (tuple(formula), kept), 1 if padded else jobs.lanes

    def job(rows: np.ndarray, count: int) -> tuple[int, int]:
        return jobs.job(kernels.elementwise, form, len(rows), count, enough, rows, [*singles, 0])

    # Threads must not share a result. Columns that add into the same one stay together.
    ends = [*np.flatnonzero(_last_uses(table[:, -len(kept) :])) + 1] if across else None
    if len(table) > 1 and (ends is None or len(ends) > 1):
        ends = [0, *(ends or range(1, len(table) + 1))]
        parts = jobs.parts(len(ends) - 1, work)
        jobs.add(*(job(table[ends[part.start] : ends[part.stop]], length) for part in parts))
    else:
        parts = jobs.parts(length, 0 if down else work, LINE)
        jobs.add(*(job(table + part.start * steps, part.stop - part.start) for part in parts))


def _last_uses(targets: np.ndarray) -> np.ndarray:
    """For each row of a table, whether no later row has any of its or an earlier row's targets."""
    _, which = np.unique(targets, return_inverse=True)
    which, last = which.reshape(targets.shape), np.zeros(targets.size, int)
    np.maximum.at(last, which, np.arange(len(targets))[:, None])
    return np.maximum.accumulate(last[which].max(axis=1)) == np.arange(len(targets))
