"""Give each of a step's values a place, and list the jobs that fill those places."""

import math
import time

import numpy as np

from ..library import in_order
from ..loop import Step
from . import crew, kernels
from .jobs import Jobs
from .loops import add_loop
from .lowering import Lowering
from .places import Buffer, Place, scattered
from .products import add_product
from .schedule import Task, schedule, stored
from .values import Shape, Value

SMALL_STEP = 6e6  # With fewer multiplications, moving data between cores costs more than it saves.
SMALL_RUN = 10  # So many such steps take about as long as it does to start and stop a thread.
PATIENCE = 1.5  # Seconds of compiling before we say so.


class Plan:
    """One step, for inputs of these shapes. Fed inputs and outputs pass through `streams`.

    `job` takes the step. `outputs_job` does only what its outputs need.
    """

    def __init__(
        self,
        step: Step,
        shapes: dict[str, Shape],
        held: dict[str, Buffer],
        streams: dict,
        mailboxes: np.ndarray,
    ) -> None:
        began, graph = time.thread_time(), Lowering(step, shapes)
        tasks = schedule([*graph.updates.values()], graph.outputs)
        self.output_shapes = [output.shape or (1,) for output in graph.outputs]
        self.effort = _effort(tasks)
        self.is_large = self.effort > SMALL_STEP
        self.jobs = jobs = Jobs(step.dtype, mailboxes[: crew.size() if self.is_large else 1])
        self.places = {graph.inputs[name]: buffer.place for name, buffer in held.items()}
        self.held, self.streams = held, streams

        last_use = {root: task for task in tasks for read in task.reads for root in stored(read)}
        owned: dict[Value, Buffer] = {}
        for name in step.fed:
            if (value := graph.inputs[name]) in last_use and value.kind == "input":
                owned[value], self.places[value] = self._take(name, value.shape)
        replaces = {new: graph.inputs[name] for name, new in graph.updates.items()}
        copies, for_outputs = [], [*jobs.listed]
        sources = set(in_order(graph.outputs, lambda value: value.inputs))
        for task in tasks:
            for value in task.reads:
                self._find(value)
            for value in task.writes:
                old = replaces.get(value)
                if old and _may_overwrite(old, task, tasks, last_use):
                    self.places[value] = self.places[old]
                elif value.kind != "output":
                    owned[value] = jobs.buffer(value.shape)
                    self.places[value] = owned[value].place
                    copies += [(self.places[value], self.places[old])] if old else []
            borrowed = [owned.pop(value) for value in [*owned] if last_use.get(value) is task]
            first = len(jobs.listed)
            self._add(task, borrowed)
            for_outputs += jobs.listed[first:] if sources.intersection(task.writes) else []
            for buffer in borrowed:
                jobs.release(buffer)
            if time.thread_time() - began > PATIENCE:
                print("Compiling this model. It takes a few seconds, once.", flush=True)
                began = math.inf
        for source, target in copies:
            jobs.copy(source, target)
        self.job, self.outputs_job = (
            np.array(jobs.in_turn(listed), np.int64).tobytes()
            for listed in (jobs.listed, for_outputs)
        )
        self.places.clear()

    def threads(self, steps: int) -> int:
        """How many are worth having for so many steps. Without them, one does all the parts."""
        worth = self.jobs.shares and steps * self.effort > SMALL_RUN * SMALL_STEP
        return self.jobs.threads if worth else 1

    def _add(self, task: Task, borrowed: list[Buffer]) -> None:
        value = task.writes[0]
        if value.kind == "output":
            self._put(value.detail, self.places[value.inputs[0]])
        elif value.kind == "product":
            a, b, out = (self.places[x] for x in (*value.inputs, value))
            add_product(self.jobs, a, b, out, [*value.detail], borrowed)
        else:
            add_loop(self.jobs, task, self.places, borrowed)

    def _find(self, value: Value) -> Place:
        """The place of a value that has been computed, of a constant, or of a view of those."""
        if value in self.places:
            return self.places[value]
        sources = [self._find(source) for source in value.inputs]
        if value.kind == "constant":
            place = self.jobs.buffer(value.shape, value.detail).place
        elif value.kind == "broadcast":
            place = sources[0]._replace(shape=value.shape)
        elif value.kind == "shuffle":
            place = sources[0].shuffled(value.detail, value.shape)
        else:
            # Zeros beside real columns must be a column too, or the result would be irregular.
            axis = next((place.axis for place in sources if place.axis is not None), None)
            for k, source in enumerate(value.inputs):
                if source.core.kind == "constant" and source.core.size == 1:
                    sources[k] = self._column(source, axis)
            arrays = (np.broadcast_to(place.addresses(), place.shape) for place in sources)
            place = scattered(np.asarray(value.detail[1](*arrays)), self.jobs.size)
        self.places[value] = place
        return place

    def _column(self, number: Value, axis: int | None) -> Place:
        shape = tuple(n if k == axis else 1 for k, n in enumerate(number.shape))
        return self.jobs.buffer(shape, number.core.detail).place._replace(shape=number.shape)

    def _rows(self, stream: str | int, shape: Shape) -> int:
        """A table in which each step finds the addresses of its rows in a stream."""
        count, *row = shape or (1,)
        table = self.jobs.keep(np.zeros(count))
        cursor = self.streams.setdefault(stream, np.zeros(4, np.int64)).ctypes.data
        self.jobs.add(
            self.jobs.job(kernels.point, (), count, self.jobs.size * math.prod(row), cursor, table)
        )
        return table

    def _take(self, name: str, shape: Shape) -> tuple[Buffer, Place]:
        """A step's rows of a feed, as columns."""
        rows, size, count = self._rows(name, shape), self.jobs.size, (shape or (1,))[0]
        buffer = self.jobs.buffer(
            (count, width := math.prod(shape[1:])), axis=0 if count > 1 else None
        )
        targets = buffer.place.table([1])
        self.jobs.gather(targets, size * np.arange(width), rows, count)
        starts = targets.reshape((1, *shape[1:]) if shape else ())
        return buffer, Place(shape, starts, 0, size) if count > 1 else scattered(starts, size)

    def _put(self, stream: int, place: Place) -> None:
        rows = self._rows(stream, place.shape)
        if place.axis == 0 and math.prod(place.shape[1:]) >= self.jobs.lanes:
            columns = place.table(range(1, len(place.shape)))
            self.jobs.gather(rows, place.stride * np.arange(place.shape[0]), columns, len(columns))
        else:  # Short rows are quicker as one long one.
            numbers = place.table(range(len(place.shape)))
            self.jobs.gather(rows, np.zeros(1, int), numbers, len(numbers))


def _effort(tasks: list[Task]) -> float:
    """A step's multiplications, or as many as would take as long."""

    def one(task: Task) -> float:
        value = task.writes[0]
        if value.kind == "product":
            return math.prod(np.broadcast_shapes(*(x.shape for x in value.inputs)))
        return max(x.size for x in task.values) * len(task.values)

    return sum(map(one, tasks))


def _may_overwrite(old: Value, task: Task, tasks: list[Task], last_use: dict[Value, Task]) -> bool:
    """Whether no later task reads `old`, and this one reads each number only to replace it."""
    if old in last_use and tasks.index(last_use[old]) > tasks.index(task):
        return False
    return not any(read is not old and old in stored(read) for read in task.reads)
