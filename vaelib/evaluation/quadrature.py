"""log p(x) with no encoder and no sampling: add up p(x|z) p(z) over a grid of codes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..datasets import checks
from ..datasets.scaling import blocks
from ..distributions import per_row, polynomial
from ..engine import Step, T, Tensor, make_loop, symbol
from ..model import VAE, Rows
from ..objectives import counted
from ..queries import Answer, Form, ask, needed, once_a_form
from .sharing import detached, log_sum_exp

Summer = Callable[[VAE, Rows, np.ndarray], np.ndarray]  # log of the sum of p(x, z) over codes.


def exact_log_likelihood(
    vae: VAE, x: Any, *, given: Any = None, points: int | None = None
) -> np.ndarray:
    """log p(x) by quadrature on `points` codes an axis, for one or two latents.

    The grid runs from -7 to 7, or further if the prior does.
    """
    if vae.n_latent > 2:
        raise ValueError(f"Quadrature needs 1 or 2 latents, but this model has {vae.n_latent}.")
    points = checks.whole("points", points or (4001, 301)[vae.n_latent - 1], 2)
    rows = vae.check(x, strict=True)
    seen, total = vae.scaling.to_model(rows, "float64", x), np.full(len(rows), -np.inf)
    summer = _summer(vae.form._replace(dtype="float64"))
    for which, condition in _groups(vae, given, len(rows)):
        reach = max(7, 1.5 * abs(vae.sample_prior(4000, given=condition, seed=0)).max())
        axis, width = np.linspace(-reach, reach, points, retstep=True)
        z = np.stack(np.meshgrid(*[axis] * vae.n_latent), axis=-1).reshape(-1, vae.n_latent)
        for some in blocks(len(z), vae.n_features, 2**20):
            found = summer(vae, vae.with_given(condition, z=z[some]), seen[which])
            total[which] = np.logaddexp(total[which], found + vae.n_latent * np.log(width))
    return total + vae.scaling.correction(rows)


def _groups(vae: VAE, given: Any, count: int) -> list[tuple[Any, np.ndarray | None]]:
    """Rows that are given the same values share one decoded grid."""
    given = checks.given(given, vae.n_given, count, vae.given_columns)
    if given is None or len(given) == 1:
        return [(slice(None), given)]
    distinct, which = np.unique(given, axis=0, return_inverse=True)
    return [(which.ravel() == k, condition) for k, condition in enumerate(distinct)]


@once_a_form
def _summer(form: Form) -> Summer:
    (w, given, noise), z = form.symbols(), form.rows("z")
    symbols = [z, given, *w.values()]
    log_prior, p_x = per_row(form.parts.p_z(w, given).log_prob(z)), form.parts.p_x(w, z, given)

    if powers := polynomial(p_x):  # Then one product scores every pair of a code and a row.
        cells = [(power + T.zeros_like(powers[0])) * w.get("varies", 1) for power in powers]
        answer = Answer([log_prior + per_row(cells[0]), *cells[1:]], symbols, noise)

        def by_product(vae: VAE, codes: Rows, x: np.ndarray) -> np.ndarray:
            terms = np.column_stack(ask(vae, answer, codes))
            features = np.column_stack([np.ones(len(x)), x, x**2])[:, : terms.shape[1]]
            parts = blocks(len(x), len(terms))
            return np.concatenate([log_sum_exp(terms @ features[part].T) for part in parts])

        return by_product

    found: dict[Tensor, Tensor] = {}
    x, prior = form.rows("x"), symbol("log_prior", 1, form.dtype)
    everywhere = T.zeros_like(prior)[:, None] + x.sum(axis=0)  # Each step is fed one row.
    total = [T.logsumexp(prior + counted(w, detached(p_x, z, found).log_prob(everywhere)), axis=0)]
    found[prior] = log_prior
    step = Step(form.dtype, needed(total, *symbols, *found), {"x": x}, {}, total)
    answer = Answer([*found.values()], symbols, noise)

    def by_loop(vae: VAE, codes: Rows, x: np.ndarray) -> np.ndarray:
        decoded = dict(zip((v.name for v in found), ask(vae, answer, codes), strict=True))
        held, ones = vae.weights | codes | decoded, np.ones(len(x), int)
        return make_loop(step, {}).run(held, {"x": x}, ones).outputs[0]

    return by_loop
