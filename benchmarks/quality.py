"""How well do the default model and `fit` do? python benchmarks/quality.py [TABLE ...]"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special, stats
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine

from vaelib import VAE, baselines, datasets, fit, log_likelihood
from vaelib.evaluation import exact_log_likelihood

# No default was chosen on these. Like the shipped shapes, each is curve(u) plus noise of 0.05.
UNSEEN: dict[str, Callable[[np.ndarray], Any]] = {
    "figure of eight": lambda u: [np.sin(2 * np.pi * u) * 0.6, np.sin(4 * np.pi * u) * 0.3],
    "cross": lambda u: (2 * u % 1 - 0.5) * np.array([np.ones_like(u), np.where(u < 0.5, 1, -1)]),
    "three bars": lambda u: [3 * u % 1, np.floor(3 * u) * 0.4],
    "six clusters": lambda u: [np.floor(6 * u) % 3 * 0.5, np.floor(2 * u) * 0.6],
    "ring and dot": lambda u: 0.5 * (u < 0.75) * np.sin(8 / 3 * np.pi * u + [[0], [np.pi / 2]]),
}


def default_model(x: np.ndarray, n_latent: int, seed: int, **parts: Any) -> VAE:
    vae = VAE(n_features=x.shape[1], n_latent=n_latent, seed=seed, **parts)
    fit(vae, x, seed=seed, progress=False)
    return vae


def shapes(*, unseen: bool) -> Iterator[tuple[str, np.ndarray, np.ndarray, float]]:
    """Each one's name, training points, fresh points, and the true density's score on those."""
    for name, shape in datasets.SHAPES.items():
        x, held_out = shape(1000, seed=0), shape(5000, seed=1)
        yield name, x, held_out, datasets.true_log_density(name, held_out).mean()
    for name, curve in UNSEEN.items() if unseen else ():
        rng, nodes = np.random.default_rng(0), np.transpose(curve((np.arange(600) + 0.5) / 600))
        points = np.transpose(curve(rng.random(6000))) + rng.normal(0, 0.05, (6000, 2))
        pairs = stats.norm.logpdf(points[1000:, None], nodes, 0.05).sum(axis=2)
        yield name, points[:1000], points[1000:], special.logsumexp(pairs, 1, 1 / 600).mean()


def tables() -> Iterator[tuple[str, np.ndarray]]:
    for load in (load_iris, load_wine, load_diabetes, load_breast_cancer):
        yield load.__name__.removeprefix("load_").replace("_", " "), load().data
    normal = np.random.default_rng(0).standard_normal
    yield "truly Gaussian", normal((200, 8)) @ normal((8, 8))
    factors = normal((1250, 4)) * [10, 0.3, 0.3, 0.3]
    yield "four factors", factors @ normal((4, 20)) + 0.05 * normal((1250, 20))
    yield "duplicated", np.tile(normal((1250, 5)) @ normal((5, 5)), 2) + 0.01 * normal((1250, 10))
    for path in map(Path, sys.argv[1:]):
        yield path.name, datasets.choose_columns(datasets.read_table(path)).x.to_numpy(float)


def splits(x: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    for seed in range(5):
        held_out, train = np.split(np.random.default_rng(seed).permutation(x), [len(x) // 5])
        yield seed, train, held_out


def summary(values: Any, places: int = 2) -> str:
    return " | ".join(f"{value:z.{places}f}" for value in np.percentile(values, [0, 50, 100]))


def heading(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n{'|---' * len(names)}|")


def one_latent() -> None:
    heading("Shape", "True density", "Worst seed", "Median", "Best")
    for name, x, held_out, truth in shapes(unseen=False):
        models = (default_model(x, 1, seed) for seed in range(20))
        scores = [exact_log_likelihood(vae, held_out).mean() for vae in models]
        print(f"| {name} | {truth:.2f} | {summary(scores)} |", flush=True)


def mixture_prior() -> None:
    heading("Shape", "Best seed", "Median", "Worst")
    for name, x, held_out, truth in shapes(unseen=True):
        models = (default_model(x, 2, seed, prior="mixture") for seed in range(10))
        gaps = [truth - log_likelihood(vae, held_out, samples=200).mean() for vae in models]
        print(f"| {name} | {summary(gaps, 3)} |", flush=True)


def against_pca() -> None:
    heading("Table", "Rows × columns", "Worst split", "Median", "Best")
    for name, x in tables():
        gains, n_latent = [], min(x.shape[1], 8)
        for seed, train, held_out in splits(x):
            pca = [baselines.ppca(train, held_out, n_latent, scale=s).mean() for s in (False, True)]
            score = log_likelihood(default_model(train, n_latent, seed), held_out).mean()
            gains.append(score - max(pca))
        print(f"| {name} | {len(x):,} × {x.shape[1]} | {summary(gains)} |", flush=True)


def steadiness() -> None:
    heading("Codes", "Least rank correlation", "Median movement", "Worst movement")
    fits = [(default_model(x, 8, seed), rest) for seed, x, rest in splits(load_wine().data)]
    for samples in (None, 1000):
        runs = [
            [log_likelihood(*pair, samples=samples, seed=k) for k in range(10)] for pair in fits
        ]
        least = min(stats.spearmanr(scores, axis=1).statistic.min() for scores in runs)
        moves = np.ptp(runs, axis=1)
        print(
            f"| {samples or 'default'} | {least:.3f} | {np.median(moves):.2f} | {moves.max():.2f} |"
        )


if __name__ == "__main__":
    for measure in (one_latent, mixture_prior, against_pca, steadiness):
        measure()
