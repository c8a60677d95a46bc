"""The measurements that `diagnose` reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtri, entr

from ..datasets import checks
from ..datasets.densities import log_normal
from ..engine import grad
from ..model import VAE
from ..queries import Answer, Form, once_a_form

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
    saving: float  # The most KL that a unit more of one latent's log-variance would save.
    noise: np.ndarray  # The decoder's sd at each row's mean code.
    misses: np.ndarray  # Row minus reconstruction, in those sds.

    @property
    def bound(self) -> float:
        return self.reconstruction - self.kl

    @property
    def active(self) -> np.ndarray:
        """For each latent, whether its mean depends on the row."""
        return self.code_variance > ACTIVE


def measure(vae: VAE, x: np.ndarray, given: Any = None) -> Symptoms:
    """Examine checked rows. The same model and rows always give the same answer."""
    rng = np.random.default_rng(0)
    limit = min(MAX_ROWS, max(2_000_000 // vae.n_features, 200))
    chosen = rng.choice(len(x), limit, replace=False) if len(x) > limit else slice(None)
    rows, given = x[chosen], checks.given(given, vae.n_given, len(x), vae.given_columns)
    if given is not None and len(given) > 1:
        given = given[chosen]
    half = len(rows) * (limit // len(rows))
    values = vae.with_given(given, x=vae.prepare(rows))
    values = {name: np.tile(v, (2 * half // len(rows), 1)) for name, v in values.items()}
    terms = _terms(vae.form)
    for name, draw in terms.draws.items():
        # Drawing eps and -eps for each row cancels most of the noise in the slopes.
        if draw.method == "standard_normal":
            eps = draw.fill(vae.sizes, rng, half, "float64").astype(vae.dtype)
            values[name] = np.concatenate([eps, -eps])
    reconstruction, kl, *slopes = terms(vae.weights | values, vae.sizes, 2 * half, rng)
    loses, saves = slopes or np.full((2, 1), np.nan)
    mu = vae.encode(rows, given=given)[0]
    mean, sd = vae.observation(np.where(np.isfinite(mu), mu, 0), given=given)
    bounds = (reconstruction - kl).reshape(-1, len(rows)).mean(axis=0, dtype=float)
    return Symptoms(
        rows=rows,
        reconstruction=float(
            reconstruction.mean(dtype=float) + vae.scaling.correction(rows).mean()
        ),
        kl=float(kl.mean(dtype=float)),
        bound_error=float(bounds.std() / np.sqrt(len(rows))),
        baseline=_baseline(vae, rows),
        weight_growth=_weight_growth(vae),
        code_variance=mu.var(axis=0),
        # Wider posteriors lose reconstruction and save KL. Training stops where loses = beta saves.
        beta=float(loses @ saves / (saves @ saves)),
        saving=float(abs(saves).max()),
        noise=sd,
        misses=(rows - mean) / sd,
    )


@once_a_form
def _terms(form: Form) -> Answer:
    """Both terms of the bound for each row, and their slopes along each latent's log-variance."""
    (w, given, noise), x = form.symbols(), form.rows("x")
    terms = form.parts.bound(w, x, noise, given)
    width = w.get("encoder.log_var.b")
    slopes = [] if width is None else [grad(term.mean(), width) for term in terms]
    return Answer([*terms, *slopes], [x, given, *w.values()], noise)


def _baseline(vae: VAE, rows: np.ndarray) -> float:
    if vae.continuous:
        x, log_sd = vae.scaling.to_model(rows, "float64")[:, vae.scaling.change == 0], np.zeros(1)
        if not vae.scale:  # Otherwise it remembers the mean and spread of its training rows.
            sd = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
            x, log_sd = (x - x.mean(axis=0)) / sd, np.log(sd)
        return float(np.mean((log_normal(x) - log_sd).sum(axis=1) + vae.scaling.correction(rows)))
    if hasattr(vae.networks.likelihood, "baseline"):
        return float(vae.networks.likelihood.baseline(rows))
    if vae.likelihood == "bernoulli" or np.isin(rows, (0, 1)).all():
        return float(-(entr(rows.mean(axis=0)) + entr(1 - rows.mean(axis=0))).sum())
    # Each value's share of its column, less what fitting those shares to these rows flatters.
    shares = [np.unique(column, return_counts=True)[1] / len(rows) for column in rows.T]
    return -float(sum(entr(p).sum() + (len(p) - 1) / len(rows) for p in shares))


def _weight_growth(vae: VAE) -> float:
    new = vae.new_params(np.random.default_rng(0))
    layers = {name: W for name, W in new.items() if W.ndim > 1 and W.any()}
    sizes = [np.median(abs(vae.params[name])) / abs(W).mean() for name, W in layers.items()]
    return float(np.median(sizes or [1]))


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
