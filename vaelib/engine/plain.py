"""Run a step through the graph library's own function, one call at a time. Any graph works here."""

import numpy as np

from .library import NAME, library
from .loop import Arrays, Result, Step, finished

LONG = 30_000  # Steps on NumPy that take about as long as the library's own compiler does.


class PlainLoop:
    """The `Loop` for a graph that the compiler refuses, and the one that it is tested against."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step, self.tables = step, tables
        self.function, self.steps = step.function, 0

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray, update: bool = True) -> Result:
        step, outputs, state = self.step, [], self.step.values(held)
        for k, end in enumerate(np.cumsum(sizes)):
            self.steps += 1
            if self.steps == LONG and (NAME != "theano" or library.config.cxx):
                self.function = step.link(None)
            rows = slice(end - sizes[k], end)
            fed = {name: feeds[name][rows if x.ndim else k] for name, x in step.fed.items()}
            with np.errstate(all="ignore"):
                state, output = step.apply(self.function, state, fed, self.tables)
            outputs.append([np.array(y, step.dtype, ndmin=1) for y in output])
        joined = [np.concatenate(parts) for parts in zip(*outputs, strict=True)]
        return finished({name: state[name] for name in step.updates}, joined)
