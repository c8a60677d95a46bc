"""Compute expressions once for each row of some arrays."""

import numpy as np

from .compiler.values import LINE
from .cpu import CpuLoop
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

    def __call__(self, values: Arrays) -> list[np.ndarray]:
        rows = {name: values[name] for name in self.step.fed}
        count = max(map(len, rows.values()), default=1)
        sizes = [BLOCK] * ((count - 1) // BLOCK) + [(count - 1) % BLOCK + 1]
        try:
            outputs = self._compiled(values, rows, sizes)
        except NotImplementedError:  # One pass on NumPy is quick enough to need no warning.
            outputs = PlainLoop(self.step, {}).run(values, rows, np.array(sizes)).outputs
        return [y[:count] if r else y[0] for y, r in zip(outputs, self.by_row, strict=True)]

    def _compiled(self, values: Arrays, rows: Arrays, sizes: list[int]) -> list[np.ndarray]:
        """Repeat the last row up to one of a few sizes, so that a few plans serve any count."""
        count, last = sum(sizes), LINE * (2 ** (-(-sizes[-1] // LINE)).bit_length() - 1)
        order, padded = np.arange(count - sizes[-1] + last), np.array([*sizes[:-1], last])
        order[count:] = count - 1
        return CpuLoop(self.step, rows).compute(values, dict.fromkeys(rows, order), padded)[1]
