"""Lesson 11: counting active units, the beta that hides in a mean, and free bits."""

import numpy as np
from numpy.random import Generator

from . import exercise


def _codes(rng: Generator) -> tuple:
    """Latents that are busy, barely active, barely idle, and stuck away from zero."""
    spreads = np.repeat([1, 0.102, 0.098, 0.05, 0.02, 0.005], rng.integers(1, 4, 6))
    noise = rng.normal(size=(300, len(spreads)))
    noise = (noise - noise.mean(axis=0)) / noise.std(axis=0)
    return (np.where(spreads < 0.01, 0.5, 0) + spreads * noise,)


@exercise(
    inputs=_codes,
    hints=[
        "Each latent is a column. Take the variance down each column, over the rows.",
        "A comparison gives `True` or `False` for each latent, and `np.sum` counts the `True`s.",
    ],
    mistakes={
        "You measured along each row. A latent is a column, so use `axis=0`.": (
            lambda mu: np.sum(mu.var(axis=1) > 0.01)
        ),
        "You used the standard deviation. The threshold of 0.01 is for the variance.": (
            lambda mu: np.sum(mu.std(axis=0) > 0.01)
        ),
        "A latent that is always 0.5 says nothing either. Measure spread, not distance from 0.": (
            lambda mu: np.sum((mu**2).mean(axis=0) > 0.01)
        ),
        "You counted the inactive ones.": lambda mu: np.sum(mu.var(axis=0) < 0.01),
        "That says which latents are active. Now count them.": lambda mu: mu.var(axis=0) > 0.01,
    },
    trials=6,
)
def count_active(mu: np.ndarray) -> int:
    return int(np.sum(mu.var(axis=0) > 0.01))


@exercise(
    inputs=[
        lambda rng: (int(rng.integers(50, 900)), int(rng.integers(2, 30))),
        lambda rng: (int(rng.integers(2, 5)), int(rng.integers(5, 9))),
    ],
    hints=[
        "With sums, that objective is `reconstruction / n_features - kl / n_latent`.",
        "Multiplying an objective by a constant does not move its peak. Multiply by whatever "
        "leaves `reconstruction` alone, and see what stands in front of `kl`.",
    ],
    mistakes={
        "Upside down. Shrinking the reconstruction term makes the KL term count for more.": (
            lambda n_features, n_latent: n_latent / n_features
        ),
        "That allows for the mean over the columns. The KL term was divided as well.": (
            lambda n_features, n_latent: n_features
        ),
        "That allows for the mean over the latents. The other term was divided as well.": (
            lambda n_features, n_latent: 1 / n_latent
        ),
        "`//` rounds down, and beta need not be a whole number. Use `/`.": (
            lambda n_features, n_latent: n_features // n_latent
        ),
        "The two means pull in opposite directions, so one of the numbers divides.": (
            lambda n_features, n_latent: n_features * n_latent
        ),
        "The two means cancel only when there are as many latents as columns.": (
            lambda n_features, n_latent: 1
        ),
    },
)
def hidden_beta(n_features: int, n_latent: int) -> float:
    return n_features / n_latent


def _prices(rng: Generator) -> tuple:
    return rng.exponential([0.05, 0.3, 1, 2, 3], (40, 5)), rng.uniform(0.35, 0.8)


@exercise(
    inputs=_prices,
    hints=[
        "There are three steps: a mean over the rows, a floor, and a sum over the latents.",
        "`np.maximum(values, allowance)` raises each value to at least the allowance.",
    ],
    mistakes={
        "You took a mean over the latents where a sum belongs. That divides beta, as you saw.": (
            lambda kl, allowance: np.maximum(kl.mean(axis=0), allowance).mean()
        ),
        "You gave every row its own allowance. Average over the rows first.": (
            lambda kl, allowance: np.maximum(kl, allowance).mean(axis=0).sum()
        ),
        "You gave the whole code one allowance, so a single latent can use it all up.": (
            lambda kl, allowance: np.maximum(kl.mean(axis=0).sum(), allowance)
        ),
        "That is a cap: it makes large KLs free. Use `np.maximum`, so that small ones are.": (
            lambda kl, allowance: np.minimum(kl.mean(axis=0), allowance).sum()
        ),
        "You averaged along the wrong axis. Rows are examples, so average with `axis=0`.": (
            lambda kl, allowance: np.maximum(kl.mean(axis=1), allowance).sum()
        ),
        "That would train alike, but charge each latent at least the allowance, not the excess.": (
            lambda kl, allowance: np.maximum(kl.mean(axis=0) - allowance, 0).sum()
        ),
    },
)
def free_bits(kl: np.ndarray, allowance: float) -> float:
    return np.maximum(kl.mean(axis=0), allowance).sum()
