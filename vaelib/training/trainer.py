"""Repeat a training step over shuffled epochs, record how it goes, and stop if it diverges."""

import bisect
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..datasets import checks
from ..engine import Arrays, Step, make_loop, threads
from ..model import Seed, TrainingState
from ..optimizers import OPTIMIZERS
from . import defaults
from .batches import Batches, Draw, Feeder, ahead, batch_sizes, spans
from .progress_bar import progress_bar
from .step import empty_memory, steady_feeds


class DivergenceError(FloatingPointError):
    """Training reached infinity or NaN. The weights keep their last finite values."""

    history: Any


class Trainer:
    """What `minimise` and `fit` share. Each supplies a step, and says where the weights go.

    Between calls of `advance`, a panel may change `epochs` and `learning_rate`.
    """

    def __init__(
        self,
        n_rows: int,
        width: int,
        *,
        epochs: int | None,
        learning_rate: float | None,
        batch_size: int,
        optimizer: str,
        weight_decay: float,
        schedule: str,
        seed: Seed,
        device: str,
        progress: bool,
    ) -> None:
        """Check the settings, and choose those that are left open. `width` is the networks'."""
        self.batch_size = min(checks.whole("batch_size", batch_size), n_rows)
        self._sizes = batch_sizes(n_rows, self.batch_size)
        self.optimizer = checks.choice("optimizer", optimizer, OPTIMIZERS)
        if epochs is None:
            epochs = defaults.epochs(len(self._sizes))
        if learning_rate is None:
            learning_rate = defaults.learning_rate(width, self.optimizer)
        self.epoch, self.epochs = 0, checks.whole("epochs", epochs, 0)
        self.learning_rate = checks.amount("learning_rate", learning_rate)
        self.weight_decay = checks.amount("weight_decay", weight_decay)
        self._cosine = checks.choice("schedule", schedule, ("cosine", "constant")) == "cosine"
        self._seed = int(checks.generator(seed).integers(2**63))
        self._device, self._show_progress = device, progress

    def _begin(
        self,
        step: Step,
        terms: Sequence[str],
        weights: Mapping[str, np.ndarray],
        before: TrainingState,
        data: Arrays,
        noise: Mapping[str, Draw],
    ) -> None:
        """Get ready to repeat `step`, whose outputs are `terms`, from where `before` ended."""
        params = {name: np.asarray(weights[name]) for name in weights if name in step.updates}
        if before.optimizer != self.optimizer or not before.steps:
            memory = empty_memory(params, self.optimizer)
            before = TrainingState(before.epochs, self.optimizer, 0, memory)
        self._before, self._trained, self._terms = before, [*params], terms
        self._held: Arrays = {**weights, **before.memory}
        # A later call with the same seed must not meet the same noise again.
        self._feeder = Feeder(self._sizes, [*data], noise, [self._seed, before.epochs])
        self._loop = make_loop(step, data, self._device)
        self._names = [*terms, *self._annealed(np.zeros(1), 1)]
        self._record = [np.empty((len(self._names), 0))]
        # A block of epochs lasts a fraction of a second, so memory does not grow with them.
        rows, size = int(self._sizes.sum()), sum(param.size for param in params.values()) + 2000
        work = (rows + 30 * len(self._sizes)) * size
        self._block = min(1_000_000_000 // work, 2**17 // rows) + 1

    # What a subclass supplies.

    @property
    def history(self) -> Any:
        raise NotImplementedError

    def _publish(self, params: dict[str, np.ndarray], progress: TrainingState) -> None:
        """Hand the trained weights to their owner."""
        raise NotImplementedError

    def _annealed(self, epoch: np.ndarray, horizon: int) -> dict[str, np.ndarray]:
        """The loss's own numbers, at these points of a run that ends at epoch `horizon`."""
        raise NotImplementedError

    def _status(self, last: dict[str, float]) -> str:
        """What the progress bar says, given the last epoch's terms."""
        raise NotImplementedError

    def _advice(self, at_once: bool) -> str:
        """What to try after a divergence, which may have come before any step."""
        return f"Start afresh, with a learning rate below {self.learning_rate:g}."

    # The loop.

    @property
    def done(self) -> bool:
        return self.epoch >= self.epochs

    def advance(self, epochs: int = 1) -> None:
        """Train for this many more epochs, or to the end. An interrupt keeps the finished ones."""
        last = min(self.epoch + epochs, self.epochs)
        with progress_bar(last - self.epoch, self._show_progress) as bar:
            try:
                for count in self._train(range(self.epoch, last)):
                    terms = dict(zip(self._names, self._record[-1][:, -1], strict=True))
                    bar.set_postfix_str(self._status(terms), refresh=False)
                    bar.update(count)
            finally:
                self._publish(*self._state(self._held))

    def _numbers(self, steps: np.ndarray, horizon: int) -> dict[str, np.ndarray]:
        epoch = steps / len(self._sizes)
        fall = (1 + np.cos(np.pi * epoch / horizon)) / 2 if self._cosine else 1
        t = self._before.steps + 1 + steps
        feeds = steady_feeds(t, self.learning_rate * fall, self.weight_decay)
        return feeds | self._annealed(epoch, horizon)

    def _dealt(self, epochs: range) -> Iterator[Batches]:
        """In a small model, shuffles and noise are a quarter of the work. Another core can help."""
        numbers = functools.partial(self._numbers, horizon=self.epochs)
        first = 2**14 // int(self._sizes.sum()) + 1
        parts = spans(epochs, first, self._block)
        pieces = (piece for part in parts for piece in self._feeder.deal(part, numbers))
        return ahead(pieces) if first < min(self._block, len(epochs)) and threads() > 1 else pieces

    def _train(self, epochs: range) -> Iterator[int]:
        """Train, and say from time to time how many more epochs have been finished and kept."""
        values: list[np.ndarray] = []
        held, steps = self._held, 0
        for batches in self._dealt(epochs):
            result, steps = self._try(held, batches), steps + len(batches.sizes)
            count, spare = divmod(steps, len(self._sizes))
            # A step's cost comes before its update, so the very last update needs its own look.
            ends = self.epoch + count == self.epochs
            if result is None or (ends and not self._try(result[0], batches.first(1), False)):
                raise self._diverged(held, values, batches)
            held, values = result[0], [*values, result[1]]
            if not spare:
                self._keep(held, values)
                values, steps = [], 0
                yield count

    def _try(
        self, held: Arrays, batches: Batches, update: bool = True
    ) -> tuple[Arrays, np.ndarray] | None:
        """The state after these steps and each step's terms, or None if any is not finite."""
        feeds = batches.rows | batches.numbers
        updated, terms, finite = self._loop.run(held, feeds, batches.sizes, update)
        if not finite:
            return None
        annealed = [feeds[name] for name in self._names[len(terms) :]]
        return {**held, **updated}, np.array([*terms, *annealed], np.float64)

    def _keep(self, held: Arrays, values: list[np.ndarray]) -> None:
        steps, sizes = np.concatenate(values, axis=1), self._sizes
        epochs = steps.shape[1] // len(sizes)
        steps = steps[:, : epochs * len(sizes)].reshape(len(steps), epochs, len(sizes))
        means = (steps * sizes).sum(axis=2) / sizes.sum()
        self._held, self._record, self.epoch = held, [*self._record, means], self.epoch + epochs

    def _diverged(self, held: Arrays, values: list[np.ndarray], batches: Batches) -> Exception:
        """Find the last weights that had a finite cost, and keep them."""
        good = bisect.bisect(
            range(1, len(batches.sizes) + 1),
            False,
            key=lambda steps: self._try(held, batches.first(steps)) is None,
        )
        if good > 1 and (result := self._try(held, batches.first(good - 1))):
            self._keep(result[0], [*values, result[1]])
        at_once = not good and not self.epoch and not values
        error = DivergenceError(
            f"Training diverged in epoch {self.epoch + 1}: the numbers became infinite or NaN. "
            f"The weights keep their last finite values. {self._advice(at_once)}"
        )
        error.history = self.history
        return error

    def _recorded(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The number of each finished epoch, and its mean of every term."""
        means = np.concatenate(self._record, axis=1)
        epoch = self._before.epochs + 1 + np.arange(means.shape[1])
        return epoch, dict(zip(self._names, means, strict=True))

    def _state(self, held: Arrays) -> tuple[dict[str, np.ndarray], TrainingState]:
        old = self._before
        params = {name: np.array(held[name], order="C") for name in self._trained}
        memory = {name: np.asarray(held[name]) for name in old.memory}
        steps = old.steps + self.epoch * len(self._sizes)
        return params, TrainingState(old.epochs + self.epoch, old.optimizer, steps, memory)
