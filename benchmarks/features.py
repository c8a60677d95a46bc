"""Time each kind of model through each of its verbs: python benchmarks/features.py

Each cell is milliseconds for 200 rows and for 10,000: the best of up to five calls.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from everyday import best_time

from vaelib import VAE, datasets, elbo, fit, log_likelihood, minimise
from vaelib.engine import SlowGraphWarning, T, shared
from vaelib.estimator import VAEEstimator
from vaelib.evaluation import exact_log_likelihood
from vaelib.images import ConvDecoder, ConvEncoder
from vaelib.parts import CategoricalLikelihood

SIZES = (200, 10_000)
Verbs = dict[str, Callable[[], Any]]


def numbers(rows: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(3, 12))
    return np.tanh(rng.normal(size=(rows, 3)) @ mixing) + 0.2 * rng.normal(size=(rows, 12))


def verbs(vae: VAE, x: Any, given: Any = None, **settings: Any) -> Verbs:
    def train() -> None:
        fit(vae, x, given=given, epochs=2, starts=1, seed=0, progress=False, **settings)

    train()
    return {
        "`fit`, 2 epochs": train,
        "`reconstruct`": lambda: vae.reconstruct(x, given=given),
        "`sample`": lambda: vae.sample(len(x), given=given, seed=0),
        "`elbo`, 8 codes": lambda: elbo(vae, x, given=given, samples=8),
        "`log_likelihood`, 32": lambda: log_likelihood(vae, x, given=given, samples=32),
    }


def models(rows: int) -> Iterator[tuple[str, Verbs]]:
    x = numbers(rows)
    yield "12 columns, 3 latents", verbs(VAE(12, 3), x)
    yield "`samples=5`", verbs(VAE(12, 3), x, samples=5)
    yield "`validation=` a fifth", verbs(VAE(12, 3), x, validation=x[::5])
    yield '`prior="mixture"`', verbs(VAE(12, 3, prior="mixture"), x)
    yield "`n_given=4`", verbs(VAE(12, 3, n_given=4), x, x[:, :4] > 0)
    yield '`dtype="float64"`', verbs(VAE(12, 3, dtype="float64"), x)
    classes = np.digitize(x, [-0.8, -0.3, 0.3, 0.8])
    yield "Five classes a column", verbs(VAE(12, 3, likelihood=CategoricalLikelihood(5)), classes)
    yield "`for_table`, with gaps", verbs(VAE.for_table(table(rows)), table(rows))
    grey = np.resize(datasets.digits().x, (rows, 784))
    pictures = (28, 28), (8, 16)
    parts: Any = {"encoder": ConvEncoder(*pictures), "decoder": ConvDecoder(*pictures)}
    yield "Grey digits, convolutions", verbs(VAE(784, 8, likelihood="pixels", **parts), grey)


def table(rows: int) -> pd.DataFrame:
    """Nine numbers and three categories, with a tenth of the cells missing."""
    cells = pd.DataFrame(numbers(rows).round(2)).add_prefix("x")
    words = {name: cells[name].round().map("c{:g}".format) for name in ("x0", "x1", "x2")}
    return cells.assign(**words).mask(np.random.default_rng(1).random(cells.shape) < 0.1)


def others(rows: int) -> Verbs:
    cells, points, curve = table(rows), datasets.semicircle(rows, seed=0), VAE(2, 1, seed=0)
    fit(curve, datasets.semicircle(1000, seed=1), seed=0)
    estimator, w = VAEEstimator(epochs=5, random_state=0).fit(cells), shared(np.eye(2))

    def refused(x: Any) -> Any:
        return T.sum(T.cumsum(x @ w, axis=1) ** 2, axis=1)

    return {
        "`VAE.for_table`": lambda: VAE.for_table(cells),
        "`impute`": lambda: estimator.vae_.impute(cells),
        "`surprise`": lambda: estimator.vae_.surprise(cells),
        "`sample(given=)`": lambda: estimator.vae_.sample(rows, given={"x0": "c1"}, seed=0),
        "`VAEEstimator.transform`": lambda: estimator.transform(cells),
        "`VAEEstimator.score_samples`": lambda: estimator.score_samples(cells),
        "`exact_log_likelihood`": lambda: exact_log_likelihood(curve, points),
        "`minimise`, 2 epochs, not compiled": lambda: minimise(
            refused, [w], {"x": points}, epochs=2
        ),
    }


def cell(works: list[Callable]) -> str:
    return "; ".join(best_time(work).removesuffix(" ms") for work in works)


if __name__ == "__main__":
    warnings.simplefilter("ignore", SlowGraphWarning)
    for k, sizes in enumerate(zip(*map(models, SIZES), strict=True)):
        name, first = sizes[0]
        if not k:
            print("| Model |", " | ".join(first), "|")
        print(
            "|",
            name,
            "|",
            " | ".join(cell([s[1][v] for s in sizes]) for v in first),
            "|",
            flush=True,
        )
    small, large = map(others, SIZES)
    for name in small:
        print("|", name, "|", cell([small[name], large[name]]), "|", flush=True)
