"""Score held-out rows after each epoch, and remember the best weights."""

from typing import Any

import numpy as np

from ..datasets.strays import refuse_strays
from ..engine import Arrays, Step, make_loop
from ..model import VAE
from ..noise import Draw
from ..objectives import importance_bound
from ..queries import Form, needed, once_a_form
from .batches import batch_sizes
from .fit_step import Recipe

DRAWS, BATCH = 1000, 500  # Fewer rows than DRAWS are repeated, to steady their mean.


class Validation:
    """The bound that is being trained, always with the same noise, so that epochs compare."""

    def __init__(self, vae: VAE, held_out: Any, recipe: Recipe) -> None:
        if vae.n_given and not (isinstance(held_out, tuple) and len(held_out) == 2):
            raise ValueError("A conditional model needs validation=(rows, given).")
        x, given = held_out if vae.n_given else (held_out, None)
        try:
            rows = vae.check(x)
            if vae.continuous and vae.scale:
                refuse_strays("x", rows, x, vae.columns)
            data = vae.with_given(given, x=vae.scaling.to_model(rows, vae.dtype, x))
        except ValueError as error:
            raise ValueError(f"In validation: {error}") from None
        rng, count = np.random.default_rng(0), len(rows) * max(DRAWS // len(rows), 1)
        if recipe.binarise:
            data["x"] = (rng.random(rows.shape, np.float32) < data["x"]).astype(vae.dtype)
        step, draws = _scoring_step(vae.form, recipe.samples)
        self._loop, self._sizes = make_loop(step, data), batch_sizes(count, BATCH)
        self._feeds = dict.fromkeys(data, np.arange(count) % len(rows))
        self._feeds |= {name: draw.fill(vae.sizes, rng, count) for name, draw in draws.items()}
        self.rows = rows
        self._correction = vae.scaling.correction(rows).mean()
        self._scores: list[float] = []
        self._top = -np.inf
        self.best: Arrays | None = None

    def judge(self, held: Arrays) -> None:
        bounds = self._loop.run(held, self._feeds, self._sizes).outputs[0]
        score = bounds.mean(dtype=float) + self._correction
        self._scores.append(score if np.isfinite(score) else -np.inf)
        if self._scores[-1] >= self._top:
            self.best, self._top = held, self._scores[-1]

    def scores(self, epochs: int) -> np.ndarray:
        """One for each epoch. An epoch that was stopped before it was judged has minus infinity."""
        return np.array([*self._scores, -np.inf][:epochs])


@once_a_form
def _scoring_step(form: Form, samples: int) -> tuple[Step, dict[str, Draw]]:
    (w, given, noise), x = form.symbols(), form.rows("x")
    if samples == 1:
        reconstruction, kl = form.parts.bound(w, x, noise, given)
        bound = reconstruction - kl
    else:
        reconstruction, kl = form.parts.draws(w, x, noise, samples, given)
        bound = importance_bound(reconstruction - kl, samples)
    fed = needed([bound], x, given, *(draw.symbol for draw in noise.independent().values()))
    return Step(form.dtype, needed([bound], *w.values()), fed, {}, [bound]), noise.draws
