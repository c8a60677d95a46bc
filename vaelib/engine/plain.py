"""Run a step through the graph library's own function, one call at a time. Any graph works here."""

import numpy as np

from .library import function
from .loop import Arrays, Result, Step, finished


class PlainLoop:
    """A `Loop` that is slow, and that the compiled one is tested against."""

    def __init__(self, step: Step, tables: Arrays) -> None:
        self.step, self.tables = step, tables
        self.function = function(step.inputs, step.results)

    def run(self, held: Arrays, feeds: Arrays, sizes: np.ndarray) -> Result:
        step, outputs = self.step, []
        state = {name: held[name] for name in step.held}
        for k, end in enumerate(np.cumsum(sizes)):
            rows = slice(end - sizes[k], end)
            fed = {name: feeds[name][rows if x.ndim else k] for name, x in step.fed.items()}
            with np.errstate(all="ignore"):
                state, output = step.apply(self.function, state, fed, self.tables)
            outputs.append(output)
        joined = [np.concatenate(parts, axis=None) for parts in zip(*outputs, strict=True)]
        return finished({name: state[name].astype(step.dtype) for name in step.updates}, joined)
