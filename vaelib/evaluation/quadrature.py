"""log p(x) with no encoder and no sampling: add up p(x|z) p(z) over a grid of codes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..datasets import checks
from ..datasets.scaling import blocks
from ..distributions import per_row, polynomial
from ..engine import Step, T, Tensor, make_loop, symbol
from ..model import VAE, Rows, require_model
from ..objectives import counted
from ..queries import Answer, Form, ask, needed, once_a_form
from .grid import TOLERANCE, Grid
from .sharing import detached

Joint = Callable[[VAE, Rows, np.ndarray], np.ndarray]  # log p(x, z), as (rows, codes).
ROWS = 4096  # At a time.


def exact_log_likelihood(vae: VAE, x: Any, *, given: Any = None) -> np.ndarray:
    """log p(x) by quadrature, for one or two latents.

    The grid is refined until each row's answer has settled to 0.01 nats, or there is an error.
    """
    require_model(vae, "exact_log_likelihood(vae, x)")
    if vae.n_latent > 2:
        raise ValueError(f"Quadrature needs 1 or 2 latents, but this model has {vae.n_latent}.")
    rows = vae.check(x, strict=True)
    seen, total = vae.scaling.to_model(rows, "float64", x), np.empty(len(rows))
    for which, condition in _groups(vae, given, len(rows)):
        with np.errstate(all="ignore"):  # Far codes overflow, and count for nothing.
            total[which] = _integrals(vae, seen[which], condition)
    if (failed := np.flatnonzero(np.isnan(total))).size:
        raise ValueError(
            f"Quadrature did not settle to {TOLERANCE} nats for {len(failed):,} of the rows, first "
            f"{checks.row_name(x, failed[0])}. The codes that explain it lie far outside the "
            "prior, or on too thin a curve. Use log_likelihood."
        )
    return total + vae.scaling.correction(rows)


def _integrals(vae: VAE, x: np.ndarray, condition: np.ndarray | None) -> np.ndarray:
    prior, joint = _densities(vae.form._replace(dtype="float64"))
    grid = Grid.around(vae.sample_prior(4000, given=condition, seed=0))

    def mass(level: int, place: tuple) -> float:
        z, volume, _ = grid.tile(level, place)
        return np.exp(ask(vae, prior, vae.with_given(condition, z=z))[0] + volume).sum()

    # A narrow bump in the prior could slip between the points. Then its mass would be missed.
    for level in range((10, 4)[vae.n_latent - 1]):
        if abs(sum(mass(level, place) for place in grid.places(level)) - 1) < TOLERANCE / 4:
            break
    else:
        raise ValueError(
            "The prior does not add up to 1 on any grid that quadrature can afford: it has very "
            "narrow peaks or sharp edges, or is not normalised. Use log_likelihood."
        )

    def integrals(some: np.ndarray) -> np.ndarray:
        return grid.integrate(
            lambda which, z: joint(vae, vae.with_given(condition, z=z), some[which]),
            len(some),
            level,
        )

    return np.concatenate([integrals(x[part]) for part in blocks(len(x), 1, ROWS)])


def _groups(vae: VAE, given: Any, count: int) -> list[tuple[Any, np.ndarray | None]]:
    """Rows that are given the same values share one decoded grid."""
    given = checks.given(given, vae.n_given, count, vae.given_columns)
    if given is None or len(given) == 1:
        return [(slice(None), given)]
    distinct, which = np.unique(given, axis=0, return_inverse=True)
    which = which.ravel()
    members = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    return [*zip(members, distinct, strict=True)]


@once_a_form
def _densities(form: Form) -> tuple[Answer, Joint]:
    """log p(z), and log p(x, z) for every pair of a row and a code."""
    (w, given, noise), z = form.symbols(), form.rows("z")
    symbols = [z, given, *w.values()]
    log_prior, p_x = per_row(form.parts.p_z(w, given).log_prob(z)), form.parts.p_x(w, z, given)
    alone = Answer([log_prior], symbols, noise)

    if powers := polynomial(p_x):  # Then one product scores every pair of a code and a row.
        cells = [(power + T.zeros_like(powers[0])) * w.get("varies", 1) for power in powers]
        answer = Answer([log_prior + per_row(cells[0]), *cells[1:]], symbols, noise)

        def by_product(vae: VAE, codes: Rows, x: np.ndarray) -> np.ndarray:
            terms = np.column_stack(ask(vae, answer, codes))
            features = np.column_stack([np.ones(len(x)), x, x**2])[:, : terms.shape[1]]
            return features @ terms.T

        return alone, by_product

    found: dict[Tensor, Tensor] = {}
    x, prior = form.rows("x"), symbol("log_prior", 1, form.dtype)
    everywhere = T.zeros_like(prior)[:, None] + x.sum(axis=0)  # Each step is fed one row.
    total = [prior + counted(w, detached(p_x, z, found).log_prob(everywhere))]
    found[prior] = log_prior
    step = Step(form.dtype, needed(total, *symbols, *found), {"x": x}, {}, total)
    answer = Answer([*found.values()], symbols, noise)

    def by_loop(vae: VAE, codes: Rows, x: np.ndarray) -> np.ndarray:
        decoded = dict(zip((v.name for v in found), ask(vae, answer, codes), strict=True))
        held, ones = vae.weights | codes | decoded, np.ones(len(x), int)
        return make_loop(step, {}).run(held, {"x": x}, ones).outputs[0].reshape(len(x), -1)

    return alone, by_loop
