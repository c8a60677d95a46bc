"""Answers written as learners write them, and solutions against independent references."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats
from scipy.spatial import KDTree

from vaelib import distributions, exercises, optimizers
from vaelib.engine import T, function
from vaelib.exercises import mark

CATALOGUE = exercises.catalogue()
quick = settings(derandomize=True, deadline=None, max_examples=5)
seeds = st.integers(0, 2**32 - 1)


def kl_in_a_loop(mu, log_var):
    sd = np.exp(log_var / 2)
    return [
        sum(-math.log(s) + (s * s + m * m) / 2 - 0.5 for m, s in zip(*row, strict=True))
        for row in zip(mu, sd, strict=True)
    ]


def adagrad_in_place(param, gradient, total, learning_rate):
    total += gradient * gradient
    param -= learning_rate / (total**0.5 + 1e-8) * gradient
    return [param, total]


def bound_by_hand(x, eps, encoder, decoder):
    m, v = encoder(x)
    mean, log_var = decoder(m + np.sqrt(np.exp(v)) * eps)
    fit = stats.norm(mean, np.exp(log_var / 2)).logpdf(x).sum(-1)
    return fit + 0.5 * (1 + v - m**2 - np.exp(v)).sum(-1)


def box_muller(mean, sd, rng):
    u, v = np.random.default_rng(5).random((2, *mean.shape))
    return mean + sd * np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v)


def walk_point_by_point(ends, steps, encode, decode):
    a, b = encode(ends[:1])[0], encode(ends[1:])[0]
    return np.vstack([decode((1 - t) * a + t * b) for t in np.linspace(0, 1, steps)])


def bound_from_one_draw(x, eps, encoder, decoder):
    m, v = encoder(x)
    z = m + T.exp(v / 2) * eps
    return distributions.gaussian_log_density(x, *decoder(z)) + T.sum(v + eps**2 - z**2, axis=1) / 2


RIGHT = [
    ("reparameterise", lambda m, v, e: m - T.exp(v / 2) * e),
    ("bound", bound_from_one_draw),
    ("bound", lambda x, eps, *networks: bound_from_one_draw(x, -eps, *networks)),
    ("bound", lambda x, eps, *networks: CATALOGUE["bound"].solution(x, -eps, *networks)),
    ("reparameterise", lambda m, v, e: e * T.sqrt(T.exp(v)) + m),
    ("reparameterise", lambda m, v, e: m + math.e ** (0.5 * v) * e),
    ("kl", lambda m, v: -0.5 * (1 + v - T.square(m) - T.exp(v)).sum(axis=-1)),
    ("kl", lambda m, v: ((m**2 + T.exp(v) - v).dimshuffle(1, 0).sum(0) - m.shape[1]) / 2),
    ("kl", lambda m, v: (m.dimshuffle(1, 0) ** 2).sum(0) / 2 + (T.expm1(v) - v).sum(1) / 2),
    (
        "gaussian_log_density",
        lambda x, m, v: (-0.91894 - v / 2 - ((x - m) * T.exp(-v / 2)) ** 2 / 2).sum(1),
    ),
    ("adagrad", adagrad_in_place),
    ("adagrad", lambda p, g, t, rate: (p - rate * g * (t + g * g + 1e-6) ** -0.5, t + g * g)),
    ("draw_codes", lambda n, k, rng: stats.norm.rvs(size=(n, k), random_state=1)),
    ("draw_codes", lambda n, k, rng: special.ndtri(rng.random((k, n))).T),
    ("draw_points", lambda mean, sd, rng: rng.normal(mean, sd)),
    ("draw_points", box_muller),
    ("distance", lambda a, b: [math.dist(p, q) for p, q in zip(a, b, strict=True)]),
    ("nearest_on_curve", lambda x, curve: curve[KDTree(curve).query(x)[1]]),
    ("walk", walk_point_by_point),
]
RIGHT_ON_ARRAYS = [
    ("reparameterise", lambda m, v, e: stats.norm(m, np.exp(v / 2)).ppf(stats.norm.cdf(e))),
    ("kl", kl_in_a_loop),
    ("gaussian_log_density", lambda x, m, v: stats.norm.logpdf(x, m, np.exp(v / 2)).sum(1)),
    ("bound", bound_by_hand),
]


def bound_with_one_pair_of_names(x, eps, encoder, decoder):
    mu, log_var = encoder(x)
    mu, log_var = decoder(mu + T.exp(log_var / 2) * eps)
    kl = T.sum(mu**2 + T.exp(log_var) - 1 - log_var, axis=1) / 2
    return distributions.gaussian_log_density(x, mu, log_var) - kl


WRONG = [
    ("reparameterise", lambda m, v, e: m + abs(e) * T.exp(v / 2), "was expected"),
    ("reparameterise", lambda m, v, e: m + e * T.exp(v), "standard deviation"),
    ("reparameterise", lambda m, v, e: m + T.sqrt(v) * e, "NaN"),
    ("reparameterise", lambda m, v, e: np.random.default_rng().normal(m, np.exp(v / 2)), "two"),
    ("kl", lambda m, v: 0.5 * T.sum(1 + v - m**2 - T.exp(v), axis=1), "sign is flipped"),
    ("kl", lambda m, v: -0.5 * T.mean(1 + v - m**2 - T.exp(v), axis=-1), "mean where a sum"),
    ("kl", lambda m, v: -0.5 * np.sum(1 + v - m**2 - np.exp(v), axis=0), "down the columns"),
    ("kl", lambda m, v: (m**2 + np.exp(v) - 1 - v).sum(1, keepdims=True) / 2, "shape"),
    ("kl", lambda m, v: (m**2 + np.exp(v) - 1 - v).sum(1) / 4, "0.5 times"),
    ("kl", lambda m, v: (m**2 + np.exp(v) - 1 - v).sum(1) / 2 + 1, "off by +1"),
    ("kl", lambda m, v: (m**2).sum(1), "was expected"),
    ("gaussian_log_density", lambda x, m, v: -(v + (x - m) ** 2 / T.exp(v)).sum(1) / 2, "constant"),
    ("gaussian_log_density", lambda x, m, v: stats.norm.logpdf(x, m, np.exp(v)).sum(1), "variance"),
    ("adagrad", lambda p, g, t, rate: (p - rate * g / T.sqrt(t + 1e-8), t + g**2), "old total"),
    ("adagrad", lambda p, g, t, rate: p - rate * g / T.sqrt(t + g**2 + 1e-8), "Return 2 values"),
    ("adagrad", lambda p, g, t, rate: (p - g / T.sqrt(t + g**2 + 1e-8), t + g**2), "Value 1"),
    ("bound", bound_with_one_pair_of_names, "overwrite"),
    ("bound", lambda *args: -bound_by_hand(*args), "sign is flipped"),
    ("distance", lambda a, b: -np.linalg.norm(a - b, axis=1), "wrong sign"),
    ("draw_codes", lambda n, k, rng: 6 * np.random.default_rng(1).random((n, k)) - 3, "uniform"),
    ("draw_codes", lambda n, k, rng: rng.uniform(-(3**0.5), 3**0.5, (n, k)), "distribution"),
    ("draw_codes", lambda n, k, rng: rng.normal(size=(k, n)), "shape"),
    ("draw_codes", lambda n, k, rng: np.tile(rng.normal(size=(n, 1)), k), "distribution"),
    ("draw_points", lambda mean, sd, rng: mean + sd * rng.uniform(size=sd.shape), "uniform"),
    ("draw_points", lambda mean, sd, rng: mean + sd * rng.normal(), "same noise"),
]


@pytest.mark.parametrize(("name", "attempt"), RIGHT)
def test_other_formulations_are_accepted(name, attempt):
    assert mark(CATALOGUE[name], attempt, seed=1).status == "right"


@pytest.mark.parametrize(("name", "attempt"), RIGHT_ON_ARRAYS)
def test_right_numbers_that_cannot_join_a_graph_are_told_so(name, attempt):
    assert mark(CATALOGUE[name], attempt, seed=1).status == "arrays only"


@pytest.mark.parametrize(("name", "attempt", "words"), WRONG)
def test_realistic_mistakes_are_named(name, attempt, words):
    status, message = mark(CATALOGUE[name], attempt, seed=1)
    assert status == "wrong" and words in message


@quick
@given(seeds)
def test_a_right_sampler_passes_whatever_the_seed(seed):
    assert mark(CATALOGUE["draw_points"], box_muller, seed=seed).status == "right"


@quick
@given(seeds)
def test_the_kl_solution_equals_the_integral(seed):
    mu, log_var = np.random.default_rng(seed).normal(size=(2, 1, 2))
    z = np.linspace(-40, 40, 20001)[:, None]
    log_q = stats.norm.logpdf(z, mu, np.exp(log_var / 2))
    integral = integrate.trapezoid(np.exp(log_q) * (log_q - stats.norm.logpdf(z)), z, axis=0).sum()
    assert function([], CATALOGUE["kl"].solution(mu, log_var))() == pytest.approx([integral])


def test_the_adagrad_solution_is_the_librarys_update():
    def library(param, gradient, total, rate):
        param, (total,) = optimizers.adagrad(param, gradient, [total], rate, 1)
        return param, total

    assert mark(CATALOGUE["adagrad"], library, seed=2).status == "right"
