"""A start for one-latent models that already follows a winding curve.

From random weights, a code tends to cut across a spiral or an S, and no gradient step can undo
that. So order some rows along the curve, give them codes in that order, and teach both networks
those codes. Training proper then starts from there, if it scores better than the other starts.
"""

from statistics import NormalDist

import numpy as np

from ..distributions import per_row
from ..engine import Step, make_loop
from ..model import VAE
from ..parts import GaussianPosterior
from ..queries import Form, once_a_form
from .fit_step import model_descent
from .step import empty_memory, steady_feeds

ROWS, STEPS, BATCH = 500, 2000, 64


def can_sketch(vae: VAE) -> bool:
    gaussian = type(vae.networks.posterior) is GaussianPosterior
    return gaussian and vae.n_latent == 1 and not vae.n_given


def sketch(vae: VAE, x: np.ndarray, optimizer: str, rate: float) -> dict[str, np.ndarray]:
    """Weights that map the rows `x`, in the model's units, to their places along the data."""
    rng = np.random.default_rng(0)
    x = x[rng.choice(len(x), min(len(x), ROWS), replace=False)]
    x = x[order_along(x)]
    codes = np.array([[NormalDist().inv_cdf((k + 0.5) / len(x))] for k in range(len(x))])
    picks = rng.integers(len(x), size=STEPS * BATCH)
    feeds = steady_feeds(np.arange(STEPS) + 1, rate * np.linspace(2, 0.2, STEPS))
    loop = make_loop(_teaching_step(vae.form, optimizer), {"x": x})
    # Both networks begin far from these targets, so they should begin unsure of them.
    unsure = {name: np.full_like(p, -1) for name, p in vae.params.items() if "log_var.b" in name}
    trained = loop.run(
        vae.weights | unsure | empty_memory(vae.params, optimizer),
        feeds | {"x": picks, "z": codes[picks]},
        np.full(STEPS, BATCH),
    ).updated
    return {name: trained.get(name, param) for name, param in vae.params.items()}


@once_a_form
def _teaching_step(form: Form, optimizer: str) -> Step:
    """In place of the bound: how well each network predicts the other's input."""
    (w, _, _), x, z = form.symbols(), form.rows("x"), form.rows("z")
    score = form.parts.log_density(w, x, z) + per_row(form.parts.q(w, x).log_prob(z))
    return model_descent(form, w, -score.mean(), [score.mean()], [x, z], optimizer)


def order_along(x: np.ndarray) -> np.ndarray:
    """Row numbers, sorted by distance from one end of the rows' minimum spanning tree."""
    squares = np.einsum("ij,ij->i", x, x)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * x @ x.T, 0))
    end = int(_tree_distances(distances, 0).argmax())
    return np.argsort(_tree_distances(distances, end), kind="stable")


def _tree_distances(distances: np.ndarray, root: int) -> np.ndarray:
    """Prim's algorithm: join the nearest outside point to the tree, again and again."""
    outside, gap = np.ones(len(distances), bool), np.full(len(distances), np.inf)
    along, newest = np.zeros(len(distances)), root
    for _ in range(len(distances) - 1):
        outside[newest], gap[newest] = False, np.inf
        closer = outside & (distances[newest] < gap)
        gap[closer] = distances[newest, closer]
        along[closer] = along[newest] + gap[closer]
        newest = int(gap.argmin())
    return along
