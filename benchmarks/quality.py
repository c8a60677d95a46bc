"""How well do the default model and `fit` do? python benchmarks/quality.py [TABLE ...]"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine

from vaelib import VAE, baselines, datasets, fit, log_likelihood
from vaelib.evaluation import exact_log_likelihood


def default_model(x: np.ndarray, n_latent: int, seed: int) -> VAE:
    vae = VAE(n_features=x.shape[1], n_latent=n_latent, seed=seed)
    fit(vae, x, seed=seed, progress=False)
    return vae


def tables() -> Iterator[tuple[str, np.ndarray]]:
    for load in (load_iris, load_wine, load_diabetes, load_breast_cancer):
        yield load.__name__.removeprefix("load_").replace("_", " "), load().data
    rng = np.random.default_rng(0)
    yield "truly Gaussian", rng.normal(size=(200, 8)) @ rng.normal(size=(8, 8))
    for path in map(Path, sys.argv[1:]):
        yield path.name, datasets.choose_columns(datasets.read_table(path)).x.to_numpy(float)


def summary(values: list[float]) -> str:
    return " | ".join(f"{value:.2f}" for value in np.percentile(values, [0, 50, 100]))


if __name__ == "__main__":
    print("| Shape | True density | Worst seed | Median | Best |\n|---|---|---|---|---|")
    for name, shape in datasets.SHAPES.items():
        x, held_out = shape(1000, seed=0), shape(5000, seed=1)
        models = (default_model(x, 1, seed) for seed in range(20))
        scores = [exact_log_likelihood(vae, held_out).mean() for vae in models]
        truth = datasets.true_log_density(name, held_out).mean()
        print(f"| {name} | {truth:.2f} | {summary(scores)} |", flush=True)

    print("\n| Table | Rows × columns | Worst split | Median | Best |\n|---|---|---|---|---|")
    for name, x in tables():
        gains = []
        for seed in range(5):
            held_out, train = np.split(np.random.default_rng(seed).permutation(x), [len(x) // 5])
            scores = log_likelihood(default_model(train, x.shape[1], seed), held_out)
            gains.append(np.mean(scores - baselines.gaussian(train, held_out)))
        print(f"| {name} | {len(x):,} × {x.shape[1]} | {summary(gains)} |", flush=True)
