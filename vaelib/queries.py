"""Run the encoder or decoder on NumPy, so that nobody waits for a compiler to see an answer."""

import functools
from collections.abc import Callable

import numpy as np

from .engine import T, Tensor, function, symbol
from .layers import sigmoid
from .networks import Networks, Weights
from .scaling import blocks


def ask(question: str, networks: Networks, weights: Weights, rows: np.ndarray) -> list[np.ndarray]:
    """The "posterior" of data rows, or the "observation" or only its "mean" for rows of codes."""
    names, answer = _function(question, networks, rows.dtype.name)
    values = [weights[name] for name in names]
    width = max(max(value.shape, default=1) for value in values)
    # Small blocks stay in cache, but a wide layer's product needs a few hundred rows to be quick.
    parts = blocks(len(rows), min(width, 128), 2**16)
    answers = zip(*(answer(rows[part], *values) for part in parts), strict=True)
    return [np.concatenate(pieces) for pieces in answers]


@functools.cache
def _function(question: str, networks: Networks, dtype: str) -> tuple[list[str], Callable]:
    w, rows = networks.symbols(dtype), symbol("rows", 2, dtype)
    outputs = _mean_and_sd(networks, w, rows, question == "posterior")
    return list(w), function([rows, *w.values()], outputs[:1] if question == "mean" else outputs)


def _mean_and_sd(networks: Networks, w: Weights, rows: Tensor, encoder: bool) -> list[Tensor]:
    if not encoder and networks.likelihood == "bernoulli":
        p = sigmoid(*networks.observation(w, rows))
        return [p, T.sqrt(p * (1 - p))]
    mu, log_var = (networks.posterior if encoder else networks.observation)(w, rows)
    sd = T.exp(0.5 * log_var)
    return [mu, sd if sd.ndim == 2 else sd + 0 * mu]
