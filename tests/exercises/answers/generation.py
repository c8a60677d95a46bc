import numpy as np
from scipy import special, stats


def box_muller(mean, sd, rng):
    u, v = rng.random((2, *mean.shape))
    return mean + sd * np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v)


def walk_point_by_point(ends, steps, encode, decode):
    a, b = encode(ends[:1])[0], encode(ends[1:])[0]
    return [decode((1 - t) * a + t * b)[0] for t in np.linspace(0, 1, steps)]


def walk_one_latent(ends, steps, encode, decode):
    mu, _ = encode(ends)
    return decode(np.linspace(mu[0, 0], mu[1, 0], steps).reshape(-1, 1))


def walk_with(line):
    return lambda ends, steps, encode, decode: decode(line(*encode(ends)[0], steps))


RIGHT = {
    "draw_codes": [
        lambda n, k, rng: stats.norm.rvs(size=(n, k), random_state=rng),
        lambda n, k, rng: special.ndtri(rng.random((k, n))).T,
        lambda n, k, rng: np.random.randn(n, k),
        lambda n, k, rng: rng.multivariate_normal(np.zeros(k), np.eye(k), n),
    ],
    "draw_points": [
        lambda mean, sd, rng: rng.normal(mean, sd),
        lambda mean, sd, rng: stats.norm(mean, sd).rvs(),
        box_muller,
    ],
    "walk": [
        walk_point_by_point,
        walk_one_latent,
        walk_with(lambda a, b, n: a + np.arange(n)[:, None] * (b - a) / (n - 1)),
    ],
}
WRONG = {
    "draw_codes": [
        (lambda n, k, rng: rng.normal(1, 1, (n, k)), "has a mean of"),
        (lambda n, k, rng: rng.normal(0, 1.1, (n, k)), "has a spread of 1.1"),
        (lambda n, k, rng: 6 * np.random.rand(n, k) - 3, "uniform"),
        (lambda n, k, rng: rng.uniform(-(3**0.5), 3**0.5, (n, k)), "another distribution"),
        (lambda n, k, rng: rng.normal(size=(k, n)), "swapped"),
        (lambda n, k, rng: rng.normal(size=(n, k)).squeeze(), "fails on others"),
        (lambda n, k, rng: np.tile(rng.normal(size=(n, 1)), k), "move together"),
        (lambda n, k, rng: rng.normal(size=(n, k)).repeat(2, axis=0)[:n], "neighbours"),
        (lambda n, k, rng: np.random.default_rng(0).normal(size=(n, k)), "passed in"),
    ],
    "draw_points": [
        (lambda mean, sd, rng: mean + sd * rng.uniform(size=sd.shape), "uniform"),
        (lambda mean, sd, rng: mean + sd * np.random.randn(), "Every entry"),
        (lambda mean, sd, rng: mean + sd * np.random.randn(2), "Every row"),
        (lambda mean, sd, rng: rng.normal(mean, sd.mean()), "in units of `sd`"),
    ],
    "walk": [
        (walk_with(lambda a, b, n: np.linspace(a, b, n, endpoint=False)), "one step short"),
        (walk_with(lambda a, b, n: np.linspace(b, a, n)), "backwards"),
        (walk_with(lambda a, b, n: np.linspace(a, b, n + 1)), "shape"),
    ],
}
