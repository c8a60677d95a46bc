"""`fit`: train a VAE on its bound, from a good start, and keep the weights that deserve it."""

import contextlib
import copy
import functools
import inspect
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..datasets import checks
from ..evaluation.linear_rival import leads, linear_rival
from ..model import VAE, Rows, Seed, TrainingState, require_model
from . import defaults, fallback
from .batches import batch_sizes
from .fit_step import Recipe, fit_step
from .history import History
from .sketch import can_sketch
from .sketch import sketch as make_sketch
from .starts import adapted, check_units, guesses
from .trainer import DivergenceError, Trainer
from .validation import Validation

TRIAL_STEPS = 1000
SKETCH_HEAD_START = 0.1  # Nats by which a sketch leads a trial merely for having trained before.
MAX_SAMPLES = 1000


def fit(vae: VAE, x: Any, **settings: Any) -> History:
    """Train `vae` in place on the rows of `x`. A second call continues where the first ended.

    given: for a conditional model, one row for each row of `x`.
    validation: held-out rows, or (rows, given). The model ends with its best weights on them.
    epochs: passes over the data; by default, about 10,000 steps' worth.
    learning_rate: by default 0.01 for "adam" and 0.1 for "adagrad", less for wide networks.
    batch_size: rows a step, 100 by default. An epoch's last batch takes those that are left.
    optimizer: "adam" or "adagrad".
    samples: codes a row. More than one trains on the importance-weighted bound.
    binarise: each value is the chance of a 1, and is drawn afresh whenever its row is used.
    beta, warmup: the KL term's weight, and the epochs over which it rises to that from zero.
    weight_decay: this times each weight is added to its gradient; by default it suits the data.
    schedule: the rate falls to zero along a "cosine", or stays "constant".
    starts: a new model tries this many starting weights briefly, and trains from the best.
    sketch: whether it also tries weights that follow the data's curve; by default, in long fits.
    seed: the same seed gives the same result on the same machine.
    device: "cpu", or "gpu" through JAX.
    progress: whether a long fit shows a progress bar.

    A long fit with the default settings that ends behind probabilistic PCA begins again from PCA.
    A model from `VAE.for_table` has defaults of its own: see docs/tables.md.
    """
    if unknown := settings.keys() - _SIGNATURE.parameters:
        raise TypeError(f"fit has no setting {unknown.pop()!r}. help(fit) lists those that it has.")
    run = Run(vae, x, **settings)
    run.advance(run.epochs)
    return run.history


class _Outset(NamedTuple):
    """How a run began, in case it has to begin again."""

    vae: VAE
    rows: np.ndarray
    data: Rows
    learning_rate: float


class Run(Trainer):
    """`fit` in instalments, with the same result.

    Between calls of `advance`, a panel may change `epochs`, `learning_rate` and `beta`.
    """

    def __init__(
        self,
        vae: VAE,
        x: Any,
        *,
        given: Any = None,
        validation: Any = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        optimizer: str = "adam",
        samples: int | None = None,
        binarise: bool = False,
        beta: float = 1.0,
        warmup: float | None = None,
        weight_decay: float | None = None,
        schedule: str = "cosine",
        starts: int | None = None,
        sketch: bool | None = None,
        seed: Seed = None,
        device: str = "cpu",
        progress: bool = True,
    ) -> None:
        require_model(vae, "fit(vae, x)")
        rows = vae.check(x)
        chosen = defaults.settings(
            vae, len(rows), epochs=epochs, learning_rate=learning_rate, batch_size=batch_size,
            weight_decay=weight_decay, samples=samples,
        )  # fmt: skip
        samples = chosen.pop("samples")
        super().__init__(
            len(rows), max(vae.hidden, default=1), **chosen,
            optimizer=optimizer, schedule=schedule, seed=seed, device=device, progress=progress,
        )  # fmt: skip
        if warmup is None:
            warmup = defaults.warmup(vae, self.epochs)
        self.beta, self.warmup = checks.amount("beta", beta), checks.amount("warmup", warmup)
        self._recipe = recipe = _recipe(vae, rows, self.optimizer, samples, binarise)
        left_open = starts is None and learning_rate is None and weight_decay is None
        if starts is None:
            starts = defaults.starts(vae, self.batch_size * recipe.samples)
        starts = checks.whole("starts", starts)

        # Work on a copy until nothing can be refused any more.
        is_new = vae.progress.epochs == 0
        self.vae = ready = adapted(vae, rows, x, given) if is_new else copy.copy(vae)
        data = ready.with_given(given, x=ready.scaling.to_model(rows, vae.dtype, x))
        check_units(ready, rows, data["x"], x)
        self._validation = None if validation is None else Validation(ready, validation, recipe)
        self._set_out(data)
        guarded = is_new and left_open and fallback.can_fall_back(ready, len(rows))
        if is_new and starts > 1 and self.epochs:
            self._choose_start(data["x"], starts, sketch)
        self._outset = (
            _Outset(copy.copy(ready), rows, data, self.learning_rate) if guarded else None
        )
        vars(vae).update(vars(ready))
        self.vae = vae

    def _set_out(self, data: Rows) -> None:
        vae = self.vae
        step, terms, draws = fit_step(vae.form, self._recipe)
        if unused := [name for name in vae.params if name not in step.updates]:
            raise ValueError(f"No part uses the weight {unused[0]}, so it could not be trained.")
        noise = {name: functools.partial(draw.fill, vae.sizes) for name, draw in draws.items()}
        self._begin(step, terms, vae.weights, vae.progress, data, noise)

    @property
    def history(self) -> History:
        epoch, terms = self._recorded()
        for name in {"reconstruction", "iwae"} & terms.keys():
            terms[name] = terms[name] - self.vae.scaling.log_volume
        if self._validation:
            terms["validation"] = self._validation.scores(len(epoch))
        return History(epoch, **terms)

    def advance(self, epochs: int = 1) -> None:
        """Train for this many more epochs, or to the end. An interrupt keeps the finished ones."""
        if self.vae.progress.epochs != self._before.epochs + self.epoch:
            raise ValueError("The model has been trained by other means since. Begin a new Run.")
        super().advance(epochs)
        if self.done and self._outset and self._is_long:
            outset, self._outset = self._outset, None
            if self.beta == 1 and self.learning_rate == outset.learning_rate and self._cosine:
                with contextlib.suppress(DivergenceError):  # The finished model then stands.
                    self._keep_up_with_pca(outset)

    @property
    def _is_long(self) -> bool:
        """Whether this run is meant to give the best model, rather than a quick one."""
        return 2 * self.epochs >= defaults.epochs(len(self._sizes))

    def _keep_up_with_pca(self, outset: _Outset) -> None:
        vae, x = self.vae, outset.data["x"]
        pca = linear_rival(vae, x)
        if self._validation:
            behind = leads(vae, pca, self._validation.rows).mean() < -fallback.SLACK
        else:
            behind = fallback.trails(
                vae, pca, outset.rows, self.history.elbo[-10:].mean(),
                lambda kept: self._again(copy.copy(outset.vae), x[kept]).vae,
            )  # fmt: skip
        if behind:
            run = self._again(fallback.around(vae, pca), x)
            vars(vae).update(vars(run.vae))
            vars(self).update(vars(run), vae=vae)

    def _again(self, vae: VAE, x: np.ndarray) -> "Run":
        """A finished run with these settings, of another model that is ready for the rows `x`."""
        run = copy.copy(self)
        run.vae, run.epoch, run._sizes = vae, 0, batch_sizes(len(x), self.batch_size)
        if self._validation:
            run._validation = Validation(vae, self._validation.rows, self._recipe)
        run._set_out({"x": x})
        run.advance(run.epochs)
        return run

    def _train(self, epochs: range) -> Iterator[int]:
        if self._validation:
            self._block = 1
        for count in super()._train(epochs):
            if self._validation:
                self._validation.judge(self._held)
            yield count

    def _publish(self, params: dict[str, np.ndarray], progress: TrainingState) -> None:
        if self._validation and self._validation.best:
            params, progress = self._state(self._validation.best)
        self.vae.params, self.vae.progress = params, progress

    def _annealed(self, epoch: np.ndarray, horizon: int) -> dict[str, np.ndarray]:
        share = np.minimum(epoch / self.warmup, 1) if self.warmup else np.ones(len(epoch))
        return {"beta": self.beta * share}

    def _status(self, last: dict[str, float]) -> str:
        bound = last.get("iwae", last["reconstruction"] - last["kl"])
        return f"bound {bound - self.vae.scaling.log_volume:.2f}"

    def _advice(self, at_once: bool) -> str:
        scale = "" if self.vae.scale else ", or with scale=True"
        return f"Try a new model with a learning rate below {self.learning_rate:g}{scale}."

    def _choose_start(self, x: np.ndarray, starts: int, sketch: bool | None) -> None:
        """Try the run's own first steps from each start, so the best will repeat them exactly."""
        options = [(params, 0.0) for params in guesses(self.vae, starts)]
        if sketch is None:
            sketch = self._is_long
        if sketch and can_sketch(self.vae):
            sketched = make_sketch(self.vae, x, self.optimizer, self.learning_rate)
            options.append((sketched, SKETCH_HEAD_START))
        epochs = math.ceil(TRIAL_STEPS / len(self._sizes))
        numbers = functools.partial(self._numbers, horizon=max(epochs, self.epochs))
        batches = next(copy.deepcopy(self._feeder).deal(range(epochs), numbers)).first(TRIAL_STEPS)

        def score(params: dict[str, np.ndarray], head_start: float) -> float:
            result = self._try({**self._held, **params}, batches)
            if result is None:
                return -math.inf
            reconstruction, kl = result[1][:2, -len(batches.sizes) // 5 :]
            return float(np.median(reconstruction - self.beta * kl)) - head_start

        self.vae.params = max(options, key=lambda option: score(*option))[0]
        self._held = {**self._held, **self.vae.params}


def _recipe(vae: VAE, rows: np.ndarray, optimizer: str, samples: int, binarise: bool) -> Recipe:
    if checks.whole("samples", samples) > MAX_SAMPLES:
        raise ValueError(f"Training takes at most {MAX_SAMPLES:,} samples a row, not {samples:,}.")
    if binarise and (vae.continuous or rows.min() < 0 or rows.max() > 1):
        raise ValueError("binarise=True is for likelihood='bernoulli', and values in [0, 1].")
    return Recipe(optimizer, int(samples), bool(binarise))


# Editors and `help` then list the settings, which are written once, on Run.
_SIGNATURE = inspect.signature(Run).replace(return_annotation=History)
fit.__signature__ = _SIGNATURE  # type: ignore[attr-defined]
