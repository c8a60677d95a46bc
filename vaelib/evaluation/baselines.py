"""Models with closed-form fits, which a VAE has to beat to be worth its training.

Each function fits to `train` by maximum likelihood and returns log p(x) for every row of `test`,
in nats and in the data's own units, as `vaelib.log_likelihood` does.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..datasets import checks
from ..datasets.densities import log_normal

# A direction with less than this share of the largest variance has none, up to rounding.
FLAT = 1e-13


def gaussian(train: ArrayLike, test: ArrayLike) -> np.ndarray:
    """Score `test` under one Gaussian with the mean and full covariance of `train`."""
    train, test = _tables(train, test)
    return ppca(train, test, train.shape[1], scale=True)


def ppca(train: ArrayLike, test: ArrayLike, n_latent: int, *, scale: bool = False) -> np.ndarray:
    """Score `test` under probabilistic PCA (Tipping and Bishop, 1999).

    The model keeps the `n_latent` widest directions of `train` and gives all the others their
    mean variance. That depends on the columns' units: `scale=True` fits it to standardised
    columns, which is the fair choice when units differ.
    """
    train, test = _tables(train, test)
    n_features = train.shape[1]
    if checks.whole("n_latent", n_latent, 0) > n_features:
        raise ValueError(f"n_latent must be between 0 and {n_features} columns, not {n_latent}.")
    mean = train.mean(axis=0)
    unit = (
        np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), 1) if scale else np.ones_like(mean)
    )
    centred = (train - mean) / unit
    variances, directions = np.linalg.eigh(centred.T @ centred / len(train))  # narrowest first
    if n_noise := n_features - n_latent:
        variances[:n_noise] = variances[:n_noise].mean()
    if variances[0] <= FLAT * variances[-1]:
        raise ValueError(
            "train has no spread in some direction, so a Gaussian's density is infinite there. "
            "Remove columns that are constant or sums of others, and use more rows than columns."
        )
    along = (test - mean) / unit @ directions
    log_density = (log_normal(along / np.sqrt(variances)) - 0.5 * np.log(variances)).sum(axis=1)
    return log_density - np.log(unit).sum()


def _tables(train: ArrayLike, test: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    width = np.shape(train)[1] if np.ndim(train) == 2 else 1
    test = checks.rows("test", test, width, checks.column_names(train))
    return checks.rows("train", train, width).astype(float), test.astype(float)
