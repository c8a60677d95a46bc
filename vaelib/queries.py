"""Run the encoder or decoder on NumPy, so that nobody waits for a compiler to see an answer."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .datasets.scaling import Scaling, blocks
from .engine import T, Tensor, function, symbol
from .layers import sigmoid
from .networks import Networks, Weights


def ask(
    question: str,
    networks: Networks,
    weights: Weights,
    rows: np.ndarray,
    units: Scaling | None = None,
    rng: Any = None,
) -> list[np.ndarray]:
    """The "posterior" of data rows; or for codes, the "observation", its "mean" or a "sample".

    A posterior or an observation is a mean and a standard deviation. The decoder's are in `units`.
    """
    dtype = weights["log_floor"].dtype
    names, answer = _function(question, networks, dtype.name)
    values = [weights[name] for name in names]
    chances = networks.likelihood == "bernoulli" and question != "posterior"
    width = len(weights["encoder.mu.b" if question == "posterior" else "log_floor"])
    count = 2 if question in ("posterior", "observation") else 1
    # An offset or a unit may need float64. Chances have neither, and images are large.
    results = [np.empty((len(rows), width), dtype if chances else float) for _ in range(count)]
    # Small blocks stay in cache, but a wide layer's product needs a few hundred rows to be quick.
    widest = max(max(value.shape, default=1) for value in values)
    for part in blocks(len(rows), min(widest, 128), 2**16):
        noise = []
        if question == "sample":
            draw = rng.random if chances else rng.standard_normal
            noise = [draw((part.stop - part.start, width), dtype)]
        pieces = answer(rows[part].astype(dtype, copy=False), *noise, *values)
        for result, piece in zip(results, pieces, strict=True):
            result[part] = piece
        if units and question != "posterior" and not chances:
            units.to_user(*(result[part] for result in results))
    return results


@functools.cache
def _function(question: str, networks: Networks, dtype: str) -> tuple[list[str], Callable]:
    w, rows, noise = networks.symbols(dtype), symbol("rows", 2, dtype), symbol("noise", 2, dtype)
    mean, sd = _mean_and_sd(networks, w, rows, question == "posterior")
    if question == "sample":
        draw = noise < mean if networks.likelihood == "bernoulli" else mean + sd * noise
        return list(w), function([rows, noise, *w.values()], [draw])
    return list(w), function([rows, *w.values()], [mean] if question == "mean" else [mean, sd])


def _mean_and_sd(networks: Networks, w: Weights, rows: Tensor, encoder: bool) -> list[Tensor]:
    if not encoder and networks.likelihood == "bernoulli":
        p = sigmoid(*networks.observation(w, rows))
        return [p, T.sqrt(p * (1 - p))]
    mu, log_var = (networks.posterior if encoder else networks.observation)(w, rows)
    return [mu, T.exp(0.5 * log_var)]
