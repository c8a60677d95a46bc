"""From the cells that a row has to the codes that suit them, and from codes to cells.

The encoder only proposes codes. Importance weights correct it, so answers are the model's own.
Where few codes take all the weight, the row's proposal is fitted to its posterior afresh.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from ..datasets.scaling import blocks
from ..distributions import LOG_2PI
from ..engine import Step, T, grad, make_loop
from ..objectives import view
from ..queries import Form, needed, once_a_form

if TYPE_CHECKING:
    from .model import TableVAE

BATCH = 400
FROM_PRIOR = 8  # One code in so many comes from the prior, which covers what the encoder missed.
WIDEN = 1.05  # A proposal that is a little too wide does less harm than one too narrow.
LEAST_USEFUL = 0.15  # Refit a proposal whose codes are worth less than this share of as many.
REFITS = 8


@once_a_form
def _step(form: Form, name: str) -> Step:
    parts: Any = form.parts
    (w, _, _), x, z = form.symbols(), form.rows("x"), form.rows("z")
    if name == "encoder":
        q = parts.q(w, x)
        outputs = [q.mu, q.log_sd, q.triangle()]
    elif name == "guess":
        outputs = [parts.likelihood.guess(view(w, "likelihood"), x)]
    elif name == "decoder":
        p = parts.p_x(w, z)
        outputs = [v for v in (p.mu, p.scale, p.logits) if v is not None]
    else:
        outputs = [parts.log_density(w, x, z), parts.p_z(w).log_prob(z)]
        if name == "slope":
            outputs = [grad(T.sum(outputs[0] + outputs[1]), z)]
    return Step(form.dtype, needed(outputs, *w.values()), needed(outputs, x, z), {}, outputs)


def _run(vae: "TableVAE", name: str, x: np.ndarray | None, z: np.ndarray | None) -> list:
    """Outputs for each code, or without codes for each row. The rows have equally many codes."""
    count = len(x if z is None else z)  # type: ignore[arg-type]
    # All batches have one size, so one plan serves and no row's rounding depends on the others.
    places = np.minimum(np.arange(-(-count // BATCH) * BATCH), count - 1)
    tables = {key: rows for key, rows in {"x": x, "z": z}.items() if rows is not None}
    feeds = {key: places // (count // len(rows)) for key, rows in tables.items()}
    sizes = np.full(len(places) // BATCH, BATCH)
    outputs = make_loop(_step(vae.form, name), tables).run(vae.weights, feeds, sizes).outputs
    return [output[:count] for output in outputs]


def mean_codes(vae: "TableVAE", x: np.ndarray) -> np.ndarray:
    """The encoder's means. To the last bit, a row's is the same in any company."""
    return _run(vae, "encoder", x, None)[0]


def guessed(vae: "TableVAE", x: np.ndarray, column: int) -> np.ndarray:
    """The direct guess at a categorical column: each row's chances of its classes."""
    start, stop = np.cumsum([0, *vae.schema.classes])[column : column + 2]
    return softmax(_run(vae, "guess", x, None)[0][:, start:stop].astype(float), axis=1)


def weighted_codes(
    vae: "TableVAE", x: np.ndarray, samples: int, rng: np.random.Generator
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Blocks of rows, with (rows, samples, latents) codes and their log importance weights.

    All rows use the same noise, so that each one's result is the same in any company.
    """
    n, spare = vae.n_latent, samples // FROM_PRIOR
    half = rng.standard_normal(((samples - spare + 1) // 2, n), np.float32)
    eps = np.r_[half, -half][: samples - spare]
    bank = vae.sample_prior(spare + 1, seed=rng)[1:].astype(np.float32)
    turns = np.linalg.qr(rng.standard_normal((REFITS, n, n)))[0]
    for part in blocks(len(x), max(samples, 2 * n) * n, 2**20):
        rows = x[part]
        mu, log_sd, lean = _run(vae, "encoder", rows, None)
        root = np.tile(np.eye(n, dtype=np.float32), (len(mu), 1, 1))
        root[:, :, : lean.shape[2]] += lean
        root *= np.exp(log_sd.clip(-12, None))[:, :, None]
        z, log_w = _weighed(vae, rows, mu, root, eps, bank)
        if len(poor := np.flatnonzero(_log_worth(log_w) < np.log(LEAST_USEFUL * samples))):
            proposal = _refitted(vae, rows[poor], mu[poor], root[poor], turns)
            new, log_new = _weighed(vae, rows[poor], *proposal, eps, bank)
            # A good proposal finds more of the probability, and spreads it over more codes.
            was, now = (logsumexp(v, axis=1) + _log_worth(v) for v in (log_w[poor], log_new))
            z[poor[now > was]], log_w[poor[now > was]] = new[now > was], log_new[now > was]
        yield part, z, log_w


def _weighed(
    vae: "TableVAE", x: np.ndarray, mu: np.ndarray, root: np.ndarray, eps: np.ndarray, bank: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The prior's codes in `bank` and each row's `mu + root @ eps`, and their log weights."""
    (spare, n), samples, root = bank.shape, len(bank) + len(eps), WIDEN * root
    z = np.empty((len(mu), samples, n), np.float32)
    z[:, :spare], z[:, spare:] = bank, mu[:, None] + eps @ root.transpose(0, 2, 1)
    back = (bank - mu[:, None]) @ np.linalg.inv(root).transpose(0, 2, 1)
    squares = np.c_[np.einsum("ijk,ijk->ij", back, back), np.tile((eps**2).sum(1), (len(z), 1))]
    log_q = -0.5 * (squares + n * LOG_2PI) - np.linalg.slogdet(root)[1][:, None]
    fit, log_p = (v.reshape(len(z), -1) for v in _run(vae, "joint", x, z.reshape(-1, n)))
    with np.errstate(divide="ignore"):
        shares = np.log([1 - spare / samples, spare / samples], dtype=np.float32)
    return z, fit + log_p - np.logaddexp(log_q + shares[0], log_p + shares[1])


def _log_worth(log_w: np.ndarray) -> np.ndarray:
    """The log of the number of equally weighted codes that each row's are as good as."""
    return -np.log(np.sum(softmax(log_w, axis=1) ** 2, axis=1))


def _refitted(
    vae: "TableVAE", x: np.ndarray, mu: np.ndarray, root: np.ndarray, turns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gaussians that are nearer to the rows' posteriors, by damped steps of Newton's method.

    The slopes of log p(x, z) at points around the mean give its mean slope and curvature, in
    units in which the Gaussian is standard normal.
    """
    n = vae.n_latent
    for turn, rate in zip(turns, np.linspace(0.9, 0.4, len(turns)), strict=True):
        points = np.sqrt(n) * np.r_[turn, -turn]
        z = (mu[:, None] + points @ root.transpose(0, 2, 1)).astype(np.float32)
        slopes = _run(vae, "slope", x, z.reshape(-1, n))[0].reshape(z.shape)
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0) @ root.astype(float)
        bend = points.T @ slopes / (-4 * n)
        curves, axes = np.linalg.eigh(bend + bend.transpose(0, 2, 1))
        curves = (1 + rate * (curves - 1)).clip(0.4, 10)
        step = rate * (slopes.mean(axis=1, keepdims=True) @ axes)[:, 0] / curves
        mu = mu + (root @ axes @ step.clip(-3, 3)[:, :, None])[:, :, 0]
        root = root @ axes / np.sqrt(curves)[:, None]
    return mu, root


def even_marks(count: int, rng: np.random.Generator, rows: int = 1) -> np.ndarray:
    """For each row, evenly spaced numbers between 0 and 1 in a random order."""
    return rng.permuted((np.arange(count) + rng.random((rows, 1))) / count, axis=1)


def resampled(z: np.ndarray, log_w: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """(rows, marks, latents): the codes at these shares of each row's total weight."""
    rows = np.arange(len(z))[:, None]
    totals = np.cumsum(softmax(log_w.astype(float), axis=1), axis=1) + rows
    picks = np.searchsorted(totals.ravel(), marks + rows) - rows * z.shape[1]
    return z[rows, picks.clip(0, z.shape[1] - 1)]


class Decoded(NamedTuple):
    """p(x|z) at some codes. Each array has the codes' leading axes."""

    mu: np.ndarray
    scale: np.ndarray
    logits: list[np.ndarray]  # One array for each categorical column.

    def chances(self, column: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return softmax(self.logits[column][rows].astype(float), axis=-1)

    def tail(self, j: int, centre: np.ndarray, width: np.ndarray) -> np.ndarray:
        """Twice the chance of a number as far out as each row's, on its own side."""
        offset, half = centre[:, None].astype(float) - self.mu[..., j], width[:, None] / 2
        sides = [expit((half + s * offset) / self.scale[..., j]).mean(axis=1) for s in (-1, 1)]
        return 2 * np.minimum(*sides)


def decoded(vae: "TableVAE", z: np.ndarray) -> Decoded:
    outputs = _run(vae, "decoder", None, z.reshape(-1, z.shape[-1]))
    outputs = [output.reshape(*z.shape[:-1], -1) for output in outputs]
    classes = vae.schema.classes
    logits = np.split(outputs.pop(), np.cumsum(classes)[:-1], axis=-1) if classes else []
    mu, scale = outputs or (np.empty(0), np.empty(0))
    return Decoded(mu, scale, logits)
