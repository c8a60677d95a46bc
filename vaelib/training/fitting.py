"""Fit a model: repeat the training step, record how it goes, and stop if it diverges."""

import bisect
import copy
import inspect
import math
from typing import Any

import numpy as np

from ..datasets import checks
from ..engine import Arrays, make_loop
from ..model import VAE, Progress, Seed
from ..optimizers import OPTIMIZERS
from . import defaults
from .history import History
from .old_batches import Batches, Feeder
from .old_step import empty_memory, training_step
from .progress_bar import progress_bar
from .sketch import sketch as make_sketch
from .starts import adapted, check_units, guesses
from .trainer import DivergenceError

TRIAL_STEPS = 1000
SKETCH_HEAD_START = 0.1  # Nats by which a sketch leads a trial merely for having trained before.


def fit(vae: VAE, x: Any, **settings: Any) -> History:
    """Train `vae` in place on the rows of `x`. A second call continues where the first ended.

    epochs: passes over the data; by default, about 10,000 steps' worth.
    learning_rate: by default 0.01 for "adam" and 0.1 for "adagrad", less for wide networks.
    batch_size: rows a step. The last batch of an epoch takes the rows that are left.
    optimizer: "adam" or "adagrad".
    beta, warmup: the KL term's weight, and the epochs over which it rises to that from zero.
    weight_decay: this times each weight is added to its gradient; by default it suits the data.
    schedule: the rate falls to zero along a "cosine", or stays "constant".
    starts: a new model tries this many starting weights briefly, and trains from the best.
    sketch: whether it also tries weights that follow the data's curve; by default, in long fits.
    seed: the same seed gives the same result on the same machine.
    device: "cpu", or "gpu" through JAX.
    progress: whether a long fit shows a progress bar.
    """
    if unknown := settings.keys() - _SIGNATURE.parameters:
        raise TypeError(f"fit has no setting {unknown.pop()!r}. help(fit) lists those that it has.")
    run = Run(vae, x, **settings)
    run.advance(run.epochs)
    return run.history


class Run:
    """`fit` in instalments, with the same result.

    Between calls of `advance`, a panel may change `epochs`, `learning_rate` and `beta`.
    """

    def __init__(
        self,
        vae: VAE,
        x: Any,
        *,
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int = 100,
        optimizer: str = "adam",
        beta: float = 1.0,
        warmup: float = 0,
        weight_decay: float | None = None,
        schedule: str = "cosine",
        starts: int | None = None,
        sketch: bool | None = None,
        seed: Seed = None,
        device: str = "cpu",
        progress: bool = True,
    ) -> None:
        if not isinstance(vae, VAE):
            raise TypeError(f"Call fit(vae, x): the first argument is a {type(vae).__name__}.")
        rows = vae.check(x)
        batch_size = min(checks.whole("batch_size", batch_size), len(rows))
        sizes = np.diff([*range(0, len(rows), batch_size), len(rows)])
        optimizer = checks.choice("optimizer", optimizer, OPTIMIZERS)
        if epochs is None:
            epochs = defaults.epochs(len(sizes))
        if learning_rate is None:
            learning_rate = defaults.learning_rate(max(vae.hidden, default=1), optimizer)
        if weight_decay is None:
            weight_decay = defaults.weight_decay(vae, len(rows))
        if starts is None:
            starts = defaults.starts(vae, batch_size)
        self.vae, self.epoch, self.epochs = vae, 0, checks.whole("epochs", epochs, 0)
        self.learning_rate = checks.amount("learning_rate", learning_rate)
        self.beta, starts = checks.amount("beta", beta), checks.whole("starts", starts)
        if sketch is None:
            sketch = 2 * epochs >= defaults.epochs(len(sizes))

        # Work on a copy until nothing can be refused any more.
        is_new = vae.progress.epochs == 0
        ready = adapted(vae, rows, checks.column_names(x)) if is_new else copy.copy(vae)
        if ready.progress.optimizer != optimizer or not ready.progress.steps:
            memory = empty_memory(vae.params, optimizer)
            ready.progress = Progress(vae.progress.epochs, optimizer, 0, memory)
        # A later fit with the same seed must not meet the same noise again.
        entropy = [int(checks.generator(seed).integers(2**63)), vae.progress.epochs]
        self._feeder = Feeder(
            sizes,
            vae.n_latent,
            first_step=ready.progress.steps + 1,
            cosine=checks.choice("schedule", schedule, ("cosine", "constant")) == "cosine",
            warmup=checks.amount("warmup", warmup),
            weight_decay=checks.amount("weight_decay", weight_decay),
            shuffler=np.random.default_rng([*entropy, 0]),
            noise=np.random.default_rng([*entropy, 1]),
        )
        rows = ready.scaling.to_model(rows, vae.dtype)
        check_units(ready, rows, is_new)
        self._loop = make_loop(
            training_step(vae.networks, optimizer, vae.dtype), {"x": rows}, device
        )
        self._held: Arrays = ready.weights | ready.progress.memory
        self._epochs_before, self._show_progress = vae.progress.epochs, progress
        self._record = [np.empty((3, 0))]
        if is_new and starts > 1 and epochs:
            options = [(params, 0.0) for params in guesses(ready, starts)]
            if sketch and vae.n_latent == 1:
                sketched = make_sketch(ready, rows, optimizer, learning_rate)
                options.append((sketched, SKETCH_HEAD_START))
            ready.params = self._best(options)
            self._held = {**self._held, **ready.params}
        vars(vae).update(vars(ready))

    @property
    def done(self) -> bool:
        return self.epoch >= self.epochs

    @property
    def history(self) -> History:
        reconstruction, kl, beta = np.concatenate(self._record, axis=1)
        return History(self._epochs_before + 1 + np.arange(len(kl)), reconstruction, kl, beta)

    def advance(self, epochs: int = 1) -> None:
        """Train for this many more epochs, or to the end. An interrupt keeps the finished ones."""
        if self.vae.progress.epochs != self._epochs_before + self.epoch:
            raise ValueError("The model has been trained by other means since. Begin a new Run.")
        last, sizes = min(self.epoch + epochs, self.epochs), self._feeder.sizes
        # A block of epochs lasts a fraction of a second, so memory does not grow with them.
        work = (int(sizes.sum()) + 30 * len(sizes)) * (self.vae.n_weights + 2000)
        block = max(1, 1_000_000_000 // work)
        with progress_bar(last - self.epoch, self._show_progress) as bar:
            try:
                while self.epoch < last:
                    count = min(block, last - self.epoch)
                    self._train(range(self.epoch, self.epoch + count))
                    reconstruction, kl, _ = self._record[-1][:, -1]
                    bar.set_postfix_str(f"bound {reconstruction - kl:.2f}", refresh=False)
                    bar.update(count)
            finally:
                self._update_model()

    def _train(self, epochs: range) -> None:
        batches = self._feeder.deal(epochs, self.epochs, self.learning_rate, self.beta)
        result = self._try(self._held, batches)
        # A step's cost comes before its update, so the very last update needs a look of its own.
        ends = epochs.stop == self.epochs
        if result is None or (ends and self._try(result[0], batches.first(1)) is None):
            raise self._diverged(batches)
        self._keep(batches, *result)

    def _try(self, held: Arrays, batches: Batches) -> tuple[Arrays, list[np.ndarray]] | None:
        """The state after these steps and each step's two terms, or None if any is not finite."""
        updated, terms, finite = self._loop.run(held, *batches)
        return ({**held, **updated}, terms) if finite else None

    def _keep(self, batches: Batches, held: Arrays, terms: list[np.ndarray]) -> None:
        sizes = self._feeder.sizes
        epochs, left = divmod(len(batches.sizes), len(sizes))
        values = np.array([*terms, batches.feeds["beta"]], np.float64)[:, : -left or None]
        means = (values.reshape(3, epochs, len(sizes)) * sizes).sum(axis=2) / sizes.sum()
        means[0] -= self.vae.scaling.log_volume
        self._held, self._record, self.epoch = held, [*self._record, means], self.epoch + epochs

    def _diverged(self, batches: Batches) -> DivergenceError:
        """Find the last weights that had a finite cost, and keep them."""
        good = bisect.bisect(
            range(1, len(batches.sizes) + 1),
            False,
            key=lambda steps: self._try(self._held, batches.first(steps)) is None,
        )
        if good > 1 and (result := self._try(self._held, batches.first(good - 1))):
            self._keep(batches.first(good - 1), *result)
        error = DivergenceError(
            f"Training diverged in epoch {self.epoch + 1}: the numbers became infinite. "
            "The model keeps its last finite weights. Try a new model with a learning rate "
            f"below {self.learning_rate:g}{'' if self.vae.scale else ', or with scale=True'}."
        )
        error.history = self.history
        return error

    def _best(self, options: list[tuple[dict[str, np.ndarray], float]]) -> dict[str, np.ndarray]:
        """Try the run's own first steps from each start, so the best will repeat them exactly."""
        epochs = math.ceil(TRIAL_STEPS / len(self._feeder.sizes))
        settings = max(epochs, self.epochs), self.learning_rate, self.beta
        batches = copy.deepcopy(self._feeder).deal(range(epochs), *settings).first(TRIAL_STEPS)

        def score(params: dict[str, np.ndarray], head_start: float) -> float:
            result = self._try({**self._held, **params}, batches)
            if result is None:
                return -math.inf
            reconstruction, kl = (term[-TRIAL_STEPS // 5 :] for term in result[1])
            return float(np.median(reconstruction - self.beta * kl)) - head_start

        return max(options, key=lambda option: score(*option))[0]

    def _update_model(self) -> None:
        vae, old = self.vae, self.vae.progress
        steps = self._feeder.first_step - 1 + self.epoch * len(self._feeder.sizes)
        params = {name: np.array(self._held[name], order="C") for name in vae.params}
        memory = {name: np.asarray(self._held[name]) for name in old.memory}
        progress = Progress(self._epochs_before + self.epoch, old.optimizer, steps, memory)
        vae.params, vae.progress = params, progress


# Editors and `help` then list the settings, which are written once, on Run.
_SIGNATURE = inspect.signature(Run).replace(return_annotation=History)
fit.__signature__ = _SIGNATURE  # type: ignore[attr-defined]
