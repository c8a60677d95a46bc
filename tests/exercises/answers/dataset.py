import math
import random

import numpy as np
from scipy import stats


def circle(angle):
    return np.c_[np.cos(angle), np.sin(angle)]


def ring_in_a_loop(n, noise, rng):
    angles = [random.uniform(0, math.tau) for _ in range(n)]
    return [[random.gauss(math.cos(a), noise), random.gauss(math.sin(a), noise)] for a in angles]


def ring_from_directions(n, noise, rng):
    directions = rng.normal(size=(n, 2))
    return rng.normal(directions / np.linalg.norm(directions, axis=1, keepdims=True), noise)


def ring(angle=lambda n, rng: rng.uniform(0, 2 * np.pi, n), radius=1, scale=1):
    return lambda n, noise, rng: rng.normal(radius * circle(angle(n, rng)), scale * noise)


def radial(n, noise, rng):
    r, angle = 1 + noise * np.random.randn(n), 2 * np.pi * np.random.rand(n)
    return np.array([r * np.cos(angle), r * np.sin(angle)]).T


def two_angles(n, noise, rng):
    a, b = rng.uniform(0, 2 * np.pi, (2, n))
    return rng.normal(np.c_[np.cos(a), np.sin(b)], noise)


def miss(x):
    return x[:, 1] - 0.5 + (x[:, 0] * (1 - x[:, 0])) ** 0.5


def score_with(pi):
    return lambda x, s: -np.mean(miss(x) ** 2) / (2 * s * s) - math.log(2 * pi * s * s) / 2


RIGHT = {
    "height": [
        lambda u: 0.5 - (u * (1 - u)) ** 0.5,
        lambda u: (1 - np.sin(np.arccos(2 * u - 1))) / 2,
        lambda u: [0.5 - math.sqrt(v - v * v) for v in u],
    ],
    "noisy_ring": [
        ring_in_a_loop,
        ring_from_directions,
        ring(lambda n, rng: rng.uniform(-3.14, 3.14, n)),
        lambda n, s, rng: circle(2 * np.pi * np.random.rand(n)) + s * np.random.randn(n, 2),
    ],
    "true_score": [
        lambda x, noise: stats.norm(0, noise).logpdf(miss(x)).mean(),
        lambda x, noise: sum(math.log(stats.norm.pdf(d, 0, noise)) for d in miss(x)) / len(x),
        score_with(3.1416),
    ],
}
WRONG = {
    "height": [
        (lambda u: 0.5 + (u - u * u) ** 0.5, "upper half"),
        (lambda u: 0.5 - np.sqrt(0.25 - u**2), "NaN"),
        (lambda u: 0.5 - math.sqrt(u - u * u), "TypeError"),
    ],
    "noisy_ring": [
        (radial, "only the radius"),
        (two_angles, "another distribution"),
        (ring(radius=0.5), "has a spread of"),
        (ring(scale=1.15), "has a spread of"),
        (ring(lambda n, rng: np.arange(n) * 2 * np.pi / n), "evenly spaced"),
        (lambda n, noise, rng: ring()(n, noise, rng) + 0.5, "has a mean of 0.5"),
        (lambda n, noise, rng: ring()(n, noise, rng).T, "swapped"),
        (lambda n, noise, rng: ring()(n, 0.07, rng), "has a spread of"),
        (lambda n, noise, rng: circle(rng.normal(rng.uniform(0, 6.283, n), noise)), "exactly on"),
        (lambda n, noise, rng: ring()(n, noise, np.random.default_rng()), "passed in"),
    ],
    "true_score": [
        (score_with(3.14), "3.14 for `np.pi`"),
        (lambda x, noise: stats.norm.logpdf(miss(x), 0, noise).sum(), "their mean"),
        (lambda x, noise: -stats.norm.logpdf(miss(x), 0, noise).mean(), "wrong sign"),
        (lambda x, noise: stats.norm.logpdf(x[:, 1], 0, noise).mean(), "centred on the curve"),
    ],
}
