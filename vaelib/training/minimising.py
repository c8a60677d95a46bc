"""`minimise`: train any loss that is written in Theano expressions, at compiled speed."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..datasets import checks
from ..engine import Step, Tensor, signature
from ..model import Seed, TrainingState
from . import losses
from .history import LossHistory
from .step import descent
from .trainer import Trainer

_recent: dict[tuple, Step] = {}


def minimise(
    loss: Callable[..., Any],
    params: Any,
    data: Mapping[str, Any] | None = None,
    noise: Mapping[str, Any] | None = None,
    *,
    anneal: Mapping[str, Callable[[np.ndarray], Any]] | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int = 100,
    optimizer: str = "adam",
    weight_decay: float = 0.0,
    schedule: str = "cosine",
    dtype: str = "float32",
    seed: Seed = None,
    device: str = "cpu",
    progress: bool = True,
) -> LossHistory:
    """Train the shared variables `params`, a list or a dict, in place to make `loss` small.

    loss: takes a Theano expression for each name in `data`, `noise` and `anneal`, and returns one
        value a row, or one number. To record more, return `loss, {"kl": kl}`.
    data: arrays with equally many rows, which are shuffled together. Integers stay integers.
    noise: fresh at each step. A shape such as (5, 2) gives standard normal noise of shape
        (rows, 5, 2). A function `(rng, rows)` gives any other kind, for many steps at a time.
    anneal: numbers that change as training goes. Each is a function of the share of it that is
        done: an array of values from 0 to 1.
    dtype: the arithmetic's. "float64" is exact to more places, and much slower.

    The other settings are `fit`'s. A second call with the same loss continues the first.
    """
    dtype = checks.choice("dtype", dtype, ("float32", "float64"))
    params, tables = losses.named(params), losses.tables(data, dtype)
    draws = losses.draws(noise)
    # Without data, an epoch is one step.
    n_rows = max(map(len, tables.values()), default=checks.whole("batch_size", batch_size))
    shapes = [np.shape(param.get_value(borrow=True)) for param in params.values()]
    run = _Descent(
        n_rows, max((min(shape) for shape in shapes if len(shape) == 2), default=1),
        epochs=epochs, learning_rate=learning_rate, batch_size=batch_size, optimizer=optimizer,
        weight_decay=weight_decay, schedule=schedule, seed=seed, device=device, progress=progress,
    )  # fmt: skip
    run.attach(loss, params, tables, draws, losses.schedules(anneal), dtype)
    run.advance(run.epochs)
    return run.history


def _step(terms: list[Tensor], params: dict, fed: dict, optimizer: str, dtype: str) -> Step:
    """Differentiating and planning take longer than a small fit, so equal graphs share a step."""
    key = signature(terms, params | fed), optimizer, dtype
    step = _recent.pop(key, None) or descent(terms[0], terms, params, fed, optimizer, dtype)
    _recent[key] = step
    for old in [*_recent][:-8]:
        _recent.pop(old, None)
    return step


class _Ending(NamedTuple):
    """How a call left its parameters. Each of them carries this, for the next call to find."""

    loss: Callable
    values: dict[str, np.ndarray]
    progress: TrainingState


class _Descent(Trainer):
    def attach(
        self,
        loss: Callable,
        params: dict[str, Tensor],
        tables: dict[str, np.ndarray],
        draws: dict[str, Callable],
        anneal: dict[str, Callable],
        dtype: str,
    ) -> None:
        self.loss, self.params, self.tables, self.anneal = loss, params, tables, anneal
        examples = {name: draw(np.random.default_rng(0), 2) for name, draw in draws.items()}
        fed, terms = losses.trace(loss, params, [tables, examples], anneal, dtype)
        step = _step([*terms.values()], params, fed, self.optimizer, dtype)
        values = {name: np.asarray(param.get_value(), dtype) for name, param in params.items()}
        self._begin(
            step,
            [*terms],
            values,
            self._earlier(values),
            {name: losses.squeezed(table) for name, table in tables.items()},
            {k: lambda rng, rows, f=f: losses.squeezed(f(rng, rows)) for k, f in draws.items()},
        )

    def _earlier(self, values: dict[str, np.ndarray]) -> TrainingState:
        """The optimiser remembers an earlier call, unless the loss or a weight has changed."""
        ending = getattr(next(iter(self.params.values())).tag, "ending", None)
        same = ending and ending.loss == self.loss and ending.values.keys() == values.keys()
        if ending and same and all(np.array_equal(ending.values[k], values[k]) for k in values):
            return ending.progress
        return TrainingState()

    @property
    def history(self) -> LossHistory:
        return LossHistory(*self._recorded())

    def _publish(self, params: dict[str, np.ndarray], progress: TrainingState) -> None:
        if len(self._record) == 1:
            return  # Nothing was trained, so nothing is rounded either.
        for name, param in self.params.items():
            param.set_value(params[name].astype(param.dtype))
            param.tag.ending = _Ending(self.loss, params, progress)

    def _annealed(self, epoch: np.ndarray, horizon: int) -> dict[str, np.ndarray]:
        return {name: f(epoch / horizon) for name, f in self.anneal.items()}

    def _status(self, last: dict[str, float]) -> str:
        return f"loss {last['loss']:.4g}"

    def _advice(self, at_once: bool) -> str:
        arrays = {f"data[{name!r}]": table for name, table in self.tables.items()}
        for name, array in (arrays | {k: self._held[k] for k in self.params}).items():
            if not np.isfinite(array).all():
                return f"There are NaN (missing) or infinite values in {name}."
        if at_once:
            return (
                "That was at the first step, so the loss or its gradient is not finite at the "
                "starting values. Look for a log, a root or a division that meets zero."
            )
        return super()._advice(at_once)
