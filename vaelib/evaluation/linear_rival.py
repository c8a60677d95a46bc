"""Probabilistic PCA on a model's own terms: its rows, its units and its latents."""

from typing import NamedTuple

import numpy as np

from ..datasets.densities import log_normal
from ..datasets.scaling import blocks
from ..model import VAE
from .scores import log_likelihood

MAX_COLUMNS = 1000  # The work grows as their cube.
LEAST_NOISE = 1e-8  # As a share of a column's variance.


class LinearRival(NamedTuple):
    """x = z @ loadings + noise, in the model's units. Constant columns have no loadings."""

    loadings: np.ndarray  # (latents, columns)
    noise: np.ndarray  # Each column's variance around the plane.
    floor: np.ndarray  # The least that it may be.
    whiten: np.ndarray  # x @ whiten is standard normal.
    log_peak: float  # The log-density at x = 0, less the standard normal's.
    score: float  # The mean log-density of the rows that it was fitted to, in the data's units.


def leads(vae: VAE, pca: LinearRival, rows: np.ndarray) -> np.ndarray:
    """The nats by which the model beats PCA on each of these checked rows."""
    white = vae.scaling.to_model(rows, "float64") @ pca.whiten
    theirs = log_normal(white[:, vae.scaling.change == 0]).sum(axis=1) + pca.log_peak
    return log_likelihood(vae, rows, samples=100) - theirs - vae.scaling.correction(rows)


def has_rival(vae: VAE, n_rows: int) -> bool:
    plain = vae.likelihood == "gaussian" and vae.scale and not vae.n_given and n_rows >= 20
    return plain and 1 < vae.n_features - len(vae.scaling.fixed) <= MAX_COLUMNS


def linear_rival(vae: VAE, x: np.ndarray) -> LinearRival:
    """Fit to rows in the model's units, which are centred.

    PCA's noise is the same in all columns, which may hold in the data's units or in the model's.
    The better of the two is the one to beat.
    """
    live, width = np.flatnonzero(vae.scaling.change == 0), vae.n_features
    covariance = np.zeros((len(live), len(live)))
    for part in blocks(*x.shape):
        piece = x[part, live].astype(float)
        covariance += piece.T @ piece / len(x)
    # The model's floor is for values that repeat. Others can be known far better than their gaps.
    sample = np.sort(x[:: max(len(x) // 500, 1)], axis=0)
    repeats = (sample[1:] == sample[:-1]).mean(axis=0) > 0.1
    floors = np.maximum(np.exp(vae.scaling.log_floor) * repeats, LEAST_NOISE)
    floor = floors[live]
    kept, spread = min(vae.n_latent, len(live) - 1), vae.scaling.spread[live]

    def fitted(unit: np.ndarray) -> LinearRival:
        left = np.linalg.eigvalsh(covariance / np.outer(unit, unit))[: len(live) - kept].mean()
        sd = np.sqrt(np.clip(left * unit**2, floor, np.maximum(floor, 1)))
        # In units of the noise, the widest directions are the best plane (Tipping and Bishop).
        variances, axes = np.linalg.eigh(covariance / np.outer(sd, sd))
        variances, axes = variances[::-1], axes[:, ::-1]
        modelled = np.where(np.arange(len(live)) < kept, np.maximum(variances, 1), 1)
        loadings, noise, whiten = np.zeros((vae.n_latent, width)), np.ones(width), np.eye(width)
        loadings[:kept, live] = (axes * np.sqrt(modelled - 1)).T[:kept] * sd
        noise[live], whiten[np.ix_(live, live)] = sd**2, axes / np.sqrt(modelled) / sd[:, None]
        log_peak = -np.log(sd).sum() - 0.5 * np.log(modelled).sum()
        score = log_peak + log_normal(np.sqrt(abs(variances) / modelled)).sum()
        return LinearRival(
            loadings, noise, floors, whiten, log_peak, score - vae.scaling.log_volume
        )

    units = np.ones(len(live)), np.maximum(spread.min() / spread, 1e-6)
    return max(map(fitted, units), key=lambda pca: pca.score)
