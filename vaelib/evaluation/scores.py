"""Score a model on rows of data. Each score is one value a row, in nats, in the data's units.

A row's codes are decided by its own values and the seed, so its score is the same in any company.
"""

import copy
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..datasets import checks
from ..datasets.densities import log_sum_exp
from ..datasets.scaling import blocks
from ..engine import Step, Tensor, make_loop
from ..model import VAE, Seed, require_model
from ..noise import Draw, Noise
from ..parts import GaussianPosterior
from ..queries import Answer, Form, ask, needed, once_a_form
from .sharing import detached

UNEVEN = 0.04  # One code with this share of a row's weight makes its score unsteady.
MOST_CODES, MOST_WORK = 32_000, 100_000_000  # For a second look at a row; codes times weights.


def elbo(vae: VAE, x: Any, *, given: Any = None, samples: int = 32, seed: Seed = 0) -> np.ndarray:
    """The bound E[log p(x|z)] - KL, with the expectation estimated from `samples` codes a row."""
    require_model(vae, "elbo(vae, x)")
    rows = vae.check(x)
    total = np.zeros(len(rows))
    for part, terms in _draws(vae, rows, x, given, samples, seed, exact=True):
        total[part] += terms.sum(axis=0, dtype=np.float64)
    return total / samples + vae.scaling.correction(rows)


def log_likelihood(
    vae: VAE, x: Any, *, given: Any = None, samples: int | None = None, seed: Seed = 0
) -> np.ndarray:
    """log p(x) by importance sampling from the encoder (Burda, Grosse and Salakhutdinov, 2015).

    On average it is a lower bound, which rises to log p(x) as `samples` grows. By default a row
    gets 1,000 codes. If a few of those decide its score, a small model looks again, more widely.
    """
    require_model(vae, "log_likelihood(vae, x)")
    rows = vae.check(x, strict=True)
    count = 1000 if samples is None else samples
    if hasattr(vae, "scores") and given is None:  # A table's model has a second look of its own.
        return vae.scores(rows, count, seed)
    scores, share = _weighed(vae, rows, x, given, count, seed)
    uneven, more = share > UNEVEN, min(MOST_CODES, MOST_WORK // max(vae.n_weights, 1))
    can_widen = type(vae.networks.posterior) is GaussianPosterior
    if samples is None and uneven.any() and more >= 4000 and can_widen:
        # The encoder is too sure about such a row. A wider guess wastes codes in every latent.
        wider = copy.copy(vae)
        log_var = vae.params["encoder.log_var.b"] + min(2.7 / math.sqrt(vae.n_latent), 1.4)
        wider.params = vae.params | {"encoder.log_var.b": log_var}
        given = checks.given(given, vae.n_given, len(rows), vae.given_columns)
        given = given if given is None or len(given) == 1 else given[uneven]
        scores[uneven] = _weighed(wider, rows[uneven], None, given, more, seed)[0]
    return scores + vae.scaling.correction(rows)


def _weighed(
    vae: VAE, rows: np.ndarray, table: Any, given: Any, samples: int, seed: Seed
) -> tuple[np.ndarray, np.ndarray]:
    """The log of each row's mean importance weight, and the largest weight's share of the sum."""
    total, top = np.full((2, len(rows)), -np.inf)
    for part, log_weights in _draws(vae, rows, table, given, samples, seed, exact=False):
        top[part] = np.maximum(top[part], log_weights.max(axis=0))
        total[part] = np.logaddexp(total[part], log_sum_exp(log_weights))
    return total - np.log(samples), np.exp(top - np.where(np.isfinite(total), total, 0))


def _draws(
    vae: VAE, rows: np.ndarray, table: Any, given: Any, samples: int, seed: Seed, *, exact: bool
) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows, each with a (draws, rows) array of the bound, until all have `samples`."""
    samples = checks.whole("samples", samples)
    entropy = (_entropy if type(seed) is int else _entropy.__wrapped__)(seed)
    data = vae.with_given(given, x=vae.scaling.to_model(rows, vae.dtype, table))
    step, draws, encoder, names = _scorer(vae.form, exact)
    # Each row reads its own stretch of one long ring of noise.
    length = max(2 * samples, min(max(2**15, 512 * samples), 2**21 // vae.n_latent))
    length = 2 ** math.ceil(math.log2(length))
    sizes = tuple(vae.sizes.items())
    rings = {k: _ring(d._replace(symbol=k), sizes, length, entropy) for k, d in draws.items()}
    loop, weights, starts = make_loop(step, rings), vae.weights, _hashes(data["x"])
    with np.errstate(over="ignore", divide="ignore"):
        data |= dict(zip(names, ask(vae, encoder, data), strict=True))
    # A step's values should stay in cache. A power of two would crowd them into one part of it.
    size = 2000 if vae.widest <= 32 else 400
    for part in blocks(len(rows), 1, size):
        count = part.stop - part.start
        # A few rows would leave the vector registers empty, so repeat them within each step.
        steps = -(-samples // (size // count))
        copies = -(-samples // steps)
        held = weights | {
            k: v[None, part].repeat(copies, 0).reshape(copies * count, *v.shape[1:])
            for k, v in data.items()
            if k in step.held
        }
        for some in blocks(-(-samples // copies), size, 2**18):
            turns = np.arange(some.start * copies, some.stop * copies)
            places = ((turns[:, None] + starts[part]) & (length - 1)).ravel()
            batches = np.full(some.stop - some.start, copies * count)
            values = loop.run(held, dict.fromkeys(rings, places), batches).outputs[0]
            values = values.reshape(-1, count)[: samples - turns[0]]
            # A wild row can overflow. Minus infinity is still a true lower bound for it.
            values[~(values < np.inf)] = -np.inf
            yield part, values


@functools.lru_cache(4)
def _entropy(seed: Seed) -> int:
    return int(checks.generator(seed).integers(2**63))


@functools.lru_cache(4)
def _ring(draw: Draw, sizes: tuple, length: int, entropy: int) -> np.ndarray:
    rng = np.random.default_rng([entropy, *draw.symbol.encode()])
    if draw.method != "standard_normal":
        return draw.fill(dict(sizes), rng, length)
    # All rows share the ring, so its own errors would not average out. Make its covariance exact,
    # and its mean too, with a mirrored half. That is too far round for one row to read both.
    half = draw.fill(dict(sizes), rng, length // 2)
    flat = half.reshape(len(half), -1)
    if len(flat) >= 20 * flat.shape[1]:
        flat[:] = flat @ np.linalg.inv(np.linalg.cholesky(flat.T @ flat / len(flat))).T
    return np.concatenate([half, -half])


def _hashes(x: np.ndarray) -> np.ndarray:
    """A whole number for each row, which looks random but depends on that row alone."""
    bits = np.ascontiguousarray(x, np.float32).view(np.uint32)
    factors = _factors(x.shape[1])
    total = np.concatenate([(bits[p] ^ (bits[p] >> 16)) @ factors for p in blocks(*x.shape)])
    return (((total ^ (total >> 15)) * np.uint32(0x9E3779B1)) >> 8).astype(np.int64)


@functools.lru_cache(4)
def _factors(width: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**32, size=width, dtype=np.uint32) | 1


class _Scorer(NamedTuple):
    step: Step  # One draw for each row.
    draws: dict[str, Draw]
    encoder: Answer  # What is the same for every draw, and so is an input of the step.
    names: list[str]


@once_a_form
def _scorer(form: Form, exact: bool) -> _Scorer:
    (w, given, noise), x = form.symbols(), form.rows("x")
    found: dict[Tensor, Tensor] = {}
    q = detached(form.parts.q(w, x, given), x, found)
    reconstruction, kl = form.parts.terms(w, x, q, noise, given, exact=exact)
    bound, draws, symbols = [reconstruction - kl], noise.independent(), [x, given, *w.values()]
    fed = {name: draw.symbol for name, draw in draws.items()}
    step = Step(form.dtype, needed(bound, *symbols, *found), fed, {}, bound)
    encoder = Answer([*found.values()], symbols, Noise(form.dtype))
    return _Scorer(step, draws, encoder, [variable.name for variable in found])
