"""Put a step's values in order, and join neighbouring maps into single loops."""

import math
from collections import defaultdict
from typing import NamedTuple

from ..library import in_order
from .values import VIEWS, Value


class Task(NamedTuple):
    """A product, an output, or maps and reductions that one loop computes in registers."""

    values: list[Value]  # Its reads and what it computes, parents first.
    reads: list[Value]
    writes: list[Value]


def schedule(updates: list[Value], outputs: list[Value]) -> list[Task]:
    values = in_order([*updates, *outputs], lambda value: value.inputs)
    users = defaultdict(list)
    for value in values:
        for parent in value.inputs:
            users[parent].append(value)

    # Maps wait as long as they can: then updates come last, when no one needs the old weights.
    depth: dict[Value, float] = {}
    for value in reversed(values):
        gaps = (
            (user, user.kind not in VIEWS and not _fusable(value, user)) for user in users[value]
        )
        depth[value] = max([value.kind == "output", *(depth[user] + gap for user, gap in gaps)])
    # The rest follow their operands at once, while those are still in the processor's cache.
    for value in values:
        if value.kind != "map":
            ready = min((depth[parent] for parent in value.inputs), default=math.inf)
            fused = value.kind == "reduce" and _fusable(value.inputs[0], value)
            depth[value] = ready if fused or value.kind in VIEWS else min(ready, 1e6) - 1e-4

    groups = {value: [value] for value in values if value.inputs and value.kind not in VIEWS}
    for value in values:
        for parent in value.inputs:
            joins = _fusable(parent, value) and depth[parent] == depth[value]
            if joins and groups[parent] is not groups[value]:
                joined = groups[parent] + groups[value]
                groups.update(dict.fromkeys(joined, joined))

    tasks = []
    for last in sorted(groups, key=lambda value: -depth[value]):
        if last is groups[last][-1]:
            inside = dict.fromkeys(groups[last])
            kept = [v for v in inside if not users[v] or not inside.keys() >= {*users[v]}]
            needed = in_order(kept, lambda v, inside=inside: v.inputs if v in inside else ())
            tasks.append(Task(needed, [v for v in needed if v not in inside], kept))
    return _updating_early(tasks, {*updates})


def _updating_early(tasks: list[Task], updates: set[Value]) -> list[Task]:
    """Update a weight once nothing else needs it, while it and its gradient are still in cache."""
    turn = {value: float(k) for k, task in enumerate(tasks) for value in task.writes}
    roots = [{root for read in task.reads for root in stored(read)} for task in tasks]
    readers = defaultdict(list)
    for task, reads in zip(tasks, roots, strict=True):
        for root in reads:
            readers[root].append(task.writes[0])
    for task, reads in zip(tasks, roots, strict=True):
        own = task.writes[0]
        shapes = [value.shape for value in task.writes if value in updates]
        if shapes or all(value.size == 1 for value in task.values):  # Such as the rate.
            old = [root for root in reads if root.kind == "input" and root.shape in shapes]
            before = [*reads, *(r for root in old for r in readers[root] if r is not own)]
            ready = max((turn.get(value, 0) for value in before), default=0)
            turn |= dict.fromkeys(task.writes, min(ready + 1e-4, turn[own]))
    return sorted(tasks, key=lambda task: turn[task.writes[0]])


def _fusable(parent: Value, user: Value) -> bool:
    same_loop = user.kind == "reduce" or (user.kind == "map" and user.shape == parent.shape)
    return parent.kind == "map" and same_loop


def stored(value: Value) -> list[Value]:
    """The values with buffers of their own that this one is a view of."""
    seen = in_order([value], lambda view: view.inputs if view.kind in VIEWS else ())
    return [value for value in seen if value.kind not in VIEWS]
