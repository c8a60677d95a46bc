"""Compute expressions once for each row of some arrays."""

import numpy as np

from .compiler.values import LINE
from .cpu import Sources, compute
from .library import T, Tensor, inputs_of
from .loop import Arrays, Step
from .plain import PlainLoop

BLOCK = 31 * LINE  # Rows that stay in cache, and are enough for a wide product to be quick.


class Query:
    """`outputs` as a function of `whole` arrays and of `rows`, by name. Any thread may call it.

    An output that depends on rows must have them on its first axis.
    """

    def __init__(self, outputs: list[Tensor], whole: dict, rows: dict, dtype: str) -> None:
        self.by_row = [not {*rows.values()}.isdisjoint(inputs_of([y])) for y in outputs]
        pairs = zip(outputs, self.by_row, strict=True)
        self.step = Step(dtype, whole, rows, {}, [y if r else T.shape_padleft(y) for y, r in pairs])
        self.refused = False

    def __call__(self, values: Arrays) -> list[np.ndarray]:
        step = self.step
        rows = {name: np.ascontiguousarray(values[name], step.dtype) for name in step.fed}
        count, *others = {*map(len, rows.values())} or {1}
        if others or not count:
            raise ValueError("A query needs some rows, and equally many in each array.")
        whole, last = [BLOCK] * ((count - 1) // BLOCK), (count - 1) % BLOCK + 1
        if not self.refused:
            # The last row is repeated up to one of a few sizes, so a few plans serve any count.
            sizes = [*whole, LINE * (2 ** (-(-last // LINE)).bit_length() - 1)]
            sources: Sources = {name: (x, None) for name, x in rows.items()}
            try:
                _, outputs = compute(step, values, sources, sizes, {})
            except NotImplementedError:
                self.refused = True
        if self.refused:  # One pass on NumPy is quick enough to need no warning.
            outputs = PlainLoop(step, {}).run(values, rows, np.array([*whole, last])).outputs
        return [y[:count] if r else y[0] for y, r in zip(outputs, self.by_row, strict=True)]
