"""Fit a model: feed the training step with shuffled rows, noise and a schedule."""

import bisect
import copy
import inspect
import math
import sys
from typing import Any, NamedTuple

import numpy as np

from . import checks, defaults
from . import starts as starting
from .engine import Arrays, make_loop
from .history import History
from .model import VAE, Progress, Seed
from .optimizers import OPTIMIZERS
from .step import training_step


class DivergenceError(FloatingPointError):
    """Training reached infinity or NaN. The model keeps its last finite weights."""

    history: History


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
    seed: the same seed gives the same result on the same machine.
    device: "cpu", or "gpu" through JAX.
    progress: whether a long fit shows a progress bar.
    """
    run = Run(vae, x, **settings)
    run.advance(run.epochs)
    return run.history


class Batches(NamedTuple):
    """What the loop needs for some steps."""

    feeds: dict[str, np.ndarray]
    sizes: np.ndarray

    def first(self, steps: int) -> "Batches":
        rows = self.sizes[:steps].sum()
        feeds = {k: v[: rows if k in ("x", "eps") else steps] for k, v in self.feeds.items()}
        return Batches(feeds, self.sizes[:steps])


class Run:
    """`fit` in instalments, with the same result. Between calls of `advance`, a panel may change
    `epochs`, `learning_rate` and `beta`.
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
        seed: Seed = None,
        device: str = "cpu",
        progress: bool = True,
    ) -> None:
        rows = vae.check(x)
        self.vae, self.n_rows, self.show_progress, self.epoch = vae, len(rows), progress, 0
        batch_size = min(checks.whole("batch_size", batch_size), len(rows))
        self._sizes = np.diff([*range(0, len(rows), batch_size), len(rows)])
        self.optimizer = checks.choice("optimizer", optimizer, OPTIMIZERS)
        self.schedule = checks.choice("schedule", schedule, ("cosine", "constant"))
        if epochs is None:
            epochs = defaults.epochs(len(self._sizes))
        if learning_rate is None:
            learning_rate = defaults.learning_rate(vae, self.optimizer)
        if weight_decay is None:
            weight_decay = defaults.weight_decay(vae, len(rows))
        if starts is None:
            starts = defaults.starts(vae, batch_size)
        self.epochs = checks.whole("epochs", epochs, 0)
        self.learning_rate = checks.amount("learning_rate", learning_rate)
        self.beta, self.warmup = checks.amount("beta", beta), checks.amount("warmup", warmup)
        self.weight_decay = checks.amount("weight_decay", weight_decay)
        starts = checks.whole("starts", starts)
        # A later fit with the same seed must not meet the same noise again.
        entropy = [np.random.default_rng(seed).integers(2**63), vae.progress.epochs]
        self._rngs = [np.random.default_rng([*entropy, stream]) for stream in range(2)]
        self._first_epoch, self._record = vae.progress.epochs + 1, [np.empty((3, 0))]

        # Work on a copy until nothing can be refused any more.
        is_new, ready = vae.progress.epochs == 0, copy.copy(vae)
        if is_new:
            ready = vae.copy()
            ready.columns = checks.column_names(x) or vae.columns
            starting.adapt(ready, rows)
        step = training_step(vae.networks, self.optimizer, vae.dtype)
        self._loop = make_loop(step, {"x": ready.scaling.to_model(rows, vae.dtype)}, device)
        if ready.progress.optimizer != self.optimizer or not ready.progress.steps:
            memory = {
                f"{slot}:{name}": np.zeros(param.shape, vae.dtype)
                for name, param in vae.params.items()
                for slot in OPTIMIZERS[self.optimizer].memory
            }
            ready.progress = Progress(vae.progress.epochs, self.optimizer, 0, memory)
        self._first_step = ready.progress.steps + 1
        self._held: Arrays = ready.weights | ready.progress.memory
        if is_new and starts > 1 and self.epochs:
            ready.params = self._best_start(list(starting.guesses(ready, starts)))
            self._held = {**self._held, **ready.params}
        vars(vae).update(vars(ready))

    @property
    def done(self) -> bool:
        return self.epoch >= self.epochs

    @property
    def history(self) -> History:
        reconstruction, kl, beta = np.concatenate(self._record, axis=1)
        return History(self._first_epoch + np.arange(len(kl)), reconstruction, kl, beta)

    def advance(self, epochs: int = 1) -> None:
        """Train for this many more epochs, or to the end. An interrupt keeps the finished ones."""
        last = min(self.epoch + epochs, self.epochs)
        # A block of epochs lasts about a tenth of a second, so memory does not grow with them.
        weights = self.vae.n_weights
        work = self.n_rows * (weights + 1000) + len(self._sizes) * 30 * (weights + 3000)
        block = max(1, 1_000_000_000 // work)
        with _progress_bar(last - self.epoch, self.show_progress) as bar:
            try:
                while self.epoch < last:
                    count = min(block, last - self.epoch)
                    self._train(count)
                    bar.set_postfix_str(
                        f"bound {self._record[-1][0, -1] - self._record[-1][1, -1]:.2f}",
                        refresh=False,
                    )
                    bar.update(count)
            finally:
                self._update_model()

    def _train(self, epochs: int) -> None:
        batches = self._batches(epochs, self.epochs, self._rngs)
        result = self._try(self._held, batches)
        # A step's cost comes before its update, so the very last update needs a look of its own.
        ends = self.epoch + epochs == self.epochs
        if result is None or (ends and self._try(result[0], batches.first(1)) is None):
            raise self._diverged(batches)
        self._keep(batches, *result)

    def _try(self, held: Arrays, batches: Batches) -> tuple[Arrays, list[np.ndarray]] | None:
        """The state after these steps and each step's two terms, or None if any is not finite."""
        updated, terms = self._loop.run(held, *batches)
        if all(np.isfinite(array).all() for array in [*terms, *updated.values()]):
            return {**held, **updated}, terms
        return None

    def _keep(self, batches: Batches, held: Arrays, terms: list[np.ndarray]) -> None:
        epochs, left = divmod(len(batches.sizes), len(self._sizes))
        values = np.array([*terms, batches.feeds["beta"]], np.float64)[:, : -left or None]
        means = values.reshape(3, epochs, len(self._sizes)) @ self._sizes / self.n_rows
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

    def _batches(self, epochs: int, horizon: int, rngs: list[np.random.Generator]) -> Batches:
        """The next epochs of a run that ends at epoch `horizon`."""
        order = np.tile(np.arange(self.n_rows), (epochs, 1))
        if len(self._sizes) > 1:
            rngs[0].permuted(order, axis=1, out=order)
        steps = np.arange(epochs * len(self._sizes)) + self.epoch * len(self._sizes)
        at = steps / len(self._sizes)
        fall = (1 + np.cos(np.pi * at / horizon)) / 2 if self.schedule == "cosine" else 1 + 0 * at
        rise = np.minimum(at / self.warmup, 1) if self.warmup else 1 + 0 * at
        feeds = {
            "x": order.ravel(),
            "eps": rngs[1].standard_normal((order.size, self.vae.n_latent), np.float32),
            "rate": self.learning_rate * fall,
            "beta": self.beta * rise,
            "decay": np.full(len(steps), self.weight_decay),
            "t": self._first_step + steps,
        }
        return Batches(feeds, np.tile(self._sizes, epochs))

    def _best_start(self, guesses: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """Try the run's own first steps from each guess: the best will repeat them exactly."""
        epochs = math.ceil(starting.TRIAL_STEPS / len(self._sizes))
        batches = self._batches(epochs, max(epochs, self.epochs), copy.deepcopy(self._rngs))

        def score(params: dict[str, np.ndarray]) -> float:
            result = self._try({**self._held, **params}, batches.first(starting.TRIAL_STEPS))
            if result is None:
                return -math.inf
            reconstruction, kl = (term[-starting.TRIAL_STEPS // 5 :] for term in result[1])
            return float(np.median(reconstruction - self.beta * kl))

        return max(guesses, key=score)

    def _update_model(self) -> None:
        vae, steps = self.vae, self._first_step - 1 + self.epoch * len(self._sizes)
        params = {name: np.array(self._held[name], order="C") for name in vae.params}
        memory = {name: np.asarray(self._held[name]) for name in vae.progress.memory}
        progress = Progress(self._first_epoch - 1 + self.epoch, self.optimizer, steps, memory)
        vae.params, vae.progress = params, progress


def _progress_bar(epochs: int, show: bool) -> Any:
    from tqdm import tqdm

    return tqdm(
        total=epochs, desc="Training", unit="epoch", delay=1.5, leave=False,
        file=sys.stdout, disable=not show,
    )  # fmt: skip


# Editors and `help` then list the settings, which are written once, on Run.
fit.__signature__ = inspect.signature(Run).replace(return_annotation=History)  # type: ignore[attr-defined]
