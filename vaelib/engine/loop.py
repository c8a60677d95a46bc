"""What the rest of the library asks of a device: repeat one graph many times in one call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from .functions import link, on_numpy, one_at_a_time
from .library import Tensor, inputs_of, is_shared, rebuilt
from .stability import stable

Arrays = Mapping[str, Any]


class ShapeError(ValueError):
    """A graph's arrays do not fit together."""


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a loop, as a graph. All its arithmetic is in `dtype`."""

    dtype: str
    held: dict[str, Tensor]  # Inputs that last from step to step: symbols or shared variables.
    fed: dict[str, Tensor]  # Inputs that are new at each step: a number, or some rows.
    updates: dict[str, Tensor]  # The next value of those held inputs that change.
    outputs: list[Tensor]

    @cached_property
    def results(self) -> list[Tensor]:
        inputs = [*self.held.values(), *self.fed.values()]
        return stable([*self.updates.values(), *self.outputs], inputs)

    @cached_property
    def others(self) -> dict[str, Tensor]:
        """The graph's other shared arrays, which keep their own values."""
        found = (x for x in inputs_of(self.results) if is_shared(x) and hasattr(x, "ndim"))
        others = [x for x in found if not any(x is held for held in self.held.values())]
        return {f"{x.name or 'a shared variable'} ({k})": x for k, x in enumerate(others, 1)}

    @cached_property
    def variables(self) -> dict[str, Tensor]:
        return self.held | self.others | self.fed

    def values(self, held: Arrays) -> dict[str, Any]:
        """The value of every input that is not fed."""
        others = {name: x.get_value(borrow=True) for name, x in self.others.items()}
        return {name: held[name] for name in self.held} | others

    @cached_property
    def function(self) -> Callable:
        """The step on NumPy."""
        return one_at_a_time(self.link("py"))

    def link(self, linker: str | None, known: Mapping[Tensor, Tensor] | None = None) -> Any:
        """The library's function from `variables` to `results`, some of them `known`."""
        inputs = {x: x.type() for x in self.variables.values()}
        results = rebuilt(self.results, {**(known or {}), **inputs})
        return link(linker, [*inputs.values()], on_numpy(results) if linker == "py" else results)

    def apply(self, graph: Callable, held: dict, fed: dict, tables: Arrays) -> tuple[dict, list]:
        """Take one step with a linked function: the next state, and the outputs."""
        values = held | fed | {name: table[fed[name]] for name, table in tables.items()}
        results = graph(*(values[name] for name in self.variables))
        new = zip(self.updates, results, strict=False)
        updated = {name: value.astype(self.dtype) for name, value in new}
        return held | updated, results[len(self.updates) :]


class Result(NamedTuple):
    updated: Arrays  # The last value of each held input that changes.
    outputs: list[np.ndarray]  # Each output's values at every step, joined along its first axis.
    finite: bool  # Whether all of those are free of NaN and infinities.


def finished(updated: Arrays, outputs: list[np.ndarray]) -> Result:
    arrays = [*outputs, *updated.values()]
    return Result(updated, outputs, all(np.isfinite(array).all() for array in arrays))


class Loop(Protocol):
    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray, update: bool = True) -> Result:
        """Take one step for each of `sizes`, on that many rows. The arguments are left unchanged.

        A feed has the values of all steps, end to end. For an input that has a table, it has
        row numbers in that table. For one step, `update=False` lets a loop give only the outputs.
        """
