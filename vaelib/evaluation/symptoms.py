"""The measurements that `diagnose` reads. None of them waits for a compiler."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, entr

from ..engine import function, grad, symbol
from ..model import VAE
from ..networks import Networks

MAX_ROWS = 2000  # Longer tables are sampled, and shorter ones get more codes a row.
ACTIVE = 0.01  # The usual threshold (Burda, Grosse and Salakhutdinov, 2015).
MAX_PAIRED_COLUMNS = 64


@dataclass(frozen=True)
class Symptoms:
    """What a model does on some rows. Scores are means, in nats a row and in the data's units."""

    rows: np.ndarray  # The rows that were examined.
    reconstruction: float  # E[log p(x|z)], which is minus the distortion.
    kl: float  # The rate.
    bound_error: float  # The standard error of the bound.
    baseline: float  # The score of independent columns, which a decoder can reach with no code.
    weight_growth: float  # The typical weight's size, over its size in a new model.
    code_variance: np.ndarray  # For each latent, the variance of mu over the rows.
    beta: float  # The KL weight that would leave the encoder's variances at rest.
    noise: np.ndarray  # The decoder's sd at each row's mean code.
    misses: np.ndarray  # Row minus reconstruction, in those sds.

    @property
    def bound(self) -> float:
        return self.reconstruction - self.kl

    @property
    def active(self) -> np.ndarray:
        """For each latent, whether its mean depends on the row."""
        return self.code_variance > ACTIVE


def measure(vae: VAE, x: np.ndarray) -> Symptoms:
    """Examine checked rows. The same model and rows always give the same answer."""
    rng = np.random.default_rng(0)
    limit = min(MAX_ROWS, max(2_000_000 // vae.n_features, 200))
    rows = x[rng.choice(len(x), limit, replace=False)] if len(x) > limit else x
    # Drawing eps and -eps for each row cancels most of the noise in the slopes.
    repeated = np.tile(vae.prepare(rows), (2 * (limit // len(rows)), 1))
    eps = rng.standard_normal((len(repeated) // 2, vae.n_latent)).astype(vae.dtype)
    eps = np.vstack([eps, -eps])
    reconstruction, kl, loses, saves = _terms(vae.networks, vae.dtype)(repeated, eps, vae.weights)
    mu = vae.encode(rows)[0]
    mean, sd = vae.observation(np.where(np.isfinite(mu), mu, 0))
    bounds = (reconstruction - kl).reshape(-1, len(rows)).mean(axis=0, dtype=float)
    return Symptoms(
        rows=rows,
        reconstruction=float(reconstruction.mean(dtype=float) - vae.scaling.log_volume),
        kl=float(kl.mean(dtype=float)),
        bound_error=float(bounds.std() / np.sqrt(len(rows))),
        baseline=_baseline(vae, rows),
        weight_growth=_weight_growth(vae),
        code_variance=mu.var(axis=0),
        # Wider posteriors lose reconstruction and save KL. Training stops where loses = beta saves.
        beta=float(loses @ saves / (saves @ saves)),
        noise=sd,
        misses=(rows - mean) / sd,
    )


@functools.cache
def _terms(networks: Networks, dtype: str) -> Callable:
    """Both terms of the bound for each row, and their slopes along each latent's log-variance."""
    w, x, eps = networks.symbols(dtype), symbol("x", 2, dtype), symbol("eps", 2, dtype)
    terms = networks.bound(w, x, eps)
    slopes = [grad(term.mean(), w["encoder.log_var.b"]) for term in terms]
    compute = function([x, eps, *w.values()], [*terms, *slopes])
    return lambda x, eps, weights: compute(x, eps, *(weights[name] for name in w))


def _baseline(vae: VAE, rows: np.ndarray) -> float:
    if vae.likelihood == "bernoulli":
        return float(-(entr(rows.mean(axis=0)) + entr(1 - rows.mean(axis=0))).sum())
    # A scaled model remembers the mean and spread of its training rows.
    mean, sd = vae.scaling.centre, vae.scaling.spread
    if not vae.scale:
        mean, sd = rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
    return float(-0.5 * (((rows - mean) / sd) ** 2 + np.log(2 * np.pi * sd**2)).sum(axis=1).mean())


def _weight_growth(vae: VAE) -> float:
    new = vae.new_params(np.random.default_rng(0))
    sizes = [np.median(abs(vae.params[n])) / abs(W).mean() for n, W in new.items() if W.ndim == 2]
    return float(np.median(sizes))


def kurtosis(values: np.ndarray) -> np.ndarray:
    """For each column: 3 for a bell curve, 1.8 for a flat spread, and 1 for two equal spikes."""
    squares = (values - values.mean(axis=0)) ** 2
    return (squares**2).mean(axis=0) / squares.mean(axis=0) ** 2


def strongest_link(rows: np.ndarray) -> tuple[float, int, int]:
    """The most mutual information between two columns, in nats, and which two they are.

    Each column is cut at its quantiles, so the link need not be a straight line. What chance alone
    could give, once in a thousand tables, is subtracted.
    """
    n, bins = len(rows), int(np.clip(np.sqrt(len(rows) / 15), 2, 8))
    cuts = np.quantile(rows, np.arange(1, bins) / bins, axis=0)
    cells = sum(rows > cut for cut in cuts)
    kept = np.argsort(-np.var(cells, axis=0), kind="stable")[:MAX_PAIRED_COLUMNS]
    one_hot = np.eye(bins)[np.take(cells, kept, axis=1)].reshape(n, -1)
    joint, alone = one_hot.T @ one_hot / n, one_hot.mean(axis=0)
    ratio = np.divide(joint, np.outer(alone, alone), out=np.ones_like(joint), where=joint > 0)
    nats = np.triu((joint * np.log(ratio)).reshape(len(kept), bins, -1, bins).sum(axis=(1, 3)), 1)
    # Between independent columns, 2 n times the estimate is roughly chi-squared.
    chance = chdtri((bins - 1) ** 2, 0.001 / nats.size) / (2 * n)
    first, second = sorted(kept[list(np.unravel_index(nats.argmax(), nats.shape))])
    return max(float(nats.max() - chance), 0), int(first), int(second)
