import numpy as np
from scipy import special, stats

from vaelib import datasets


def fill_in_place(x, known, reconstruct, rounds):
    for _ in range(rounds):
        x[~known] = reconstruct(x)[~known]
    return x


def fill_with(mix):
    def fill_in(x, known, reconstruct, rounds):
        guess = x
        while (rounds := rounds - 1) >= 0:
            guess = mix(x, known, reconstruct(guess))
        return guess

    return fill_in


RIGHT = {
    "toss_coins": [
        lambda grey, rng: rng.binomial(1, grey),
        lambda grey, rng: rng.uniform(size=grey.shape) > 1 - grey,
        lambda grey, rng: np.floor(grey + np.random.rand(*grey.shape)),
        lambda grey, rng: datasets.binarise(grey, seed=rng),
    ],
    "coin_score": [
        lambda x, p: stats.bernoulli.logpmf(x, p).sum(axis=1),
        lambda x, p: np.log(np.where(x, p, 1 - p) + 1e-7).sum(axis=-1),
        lambda x, p: list(map(sum, special.xlogy(x, p) + special.xlog1py(1 - x, -p))),
    ],
    "fill_in": [
        fill_in_place,
        fill_with(lambda x, known, new: x + ~known * new),
        fill_with(lambda x, known, new: known * x + (1 - known) * new),
    ],
}
WRONG = {
    "toss_coins": [
        (lambda grey, rng: (grey > rng.uniform()) * 1, "One random number"),
        (lambda grey, rng: grey > np.random.rand(), "One random number"),
        (lambda grey, rng: grey > np.random.rand(grey.shape[1]), "images share"),
        (lambda grey, rng: grey.round(), "threshold"),
        (lambda grey, rng: grey > 0.3, "threshold"),
        (lambda grey, rng: rng.binomial(1, 1 - grey), "swapped"),
        (lambda grey, rng: rng.binomial(1, grey**2), "has a mean of"),
    ],
    "coin_score": [
        (lambda x, p: stats.bernoulli.logpmf(x, p).mean(1), "mean over pixels"),
        (lambda x, p: np.log(np.prod(p**x * (1 - p) ** (1 - x), axis=1)), "too small"),
        (lambda x, p: special.xlogy(x, p).sum(1), "only the ink"),
        (lambda x, p: np.log2(np.where(x, p, 1 - p)).sum(1), "bits"),
    ],
    "fill_in": [
        (fill_with(lambda x, known, new: new), "drift"),
        (lambda x, known, f, rounds: fill_in_place(x, known, f, rounds - 1), "too few"),
        (lambda x, known, f, rounds: fill_in_place(x, ~known, f, rounds), "wrong way round"),
    ],
}
