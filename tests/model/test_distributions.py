"""The densities and update rules against SciPy, quadrature and the papers' formulas."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from vaelib import distributions, layers, optimizers
from vaelib.engine import function, grad, symbol

quick = settings(derandomize=True, deadline=None, max_examples=25)
seeds = st.integers(0, 2**32 - 1)


def evaluate(formula, *arrays):
    inputs = [symbol(f"in{k}", np.ndim(a), "float64") for k, a in enumerate(arrays)]
    return function(inputs, formula(*inputs))(*arrays)


@quick
@given(seeds, st.integers(1, 5), st.integers(1, 5))
def test_gaussian_density_is_scipys(seed, rows, columns):
    x, mu, log_var = np.random.default_rng(seed).normal(0, 3, (3, rows, columns))
    expected = stats.norm.logpdf(x, mu, np.exp(log_var / 2)).sum(axis=1)
    found = evaluate(distributions.gaussian_log_density, x, mu, log_var)
    np.testing.assert_allclose(found, expected, rtol=1e-10)


@quick
@given(seeds)
def test_bernoulli_density_is_scipys(seed):
    rng = np.random.default_rng(seed)
    x, logits = rng.integers(2, size=(3, 5)).astype(float), rng.normal(0, 3, (3, 5))
    expected = stats.bernoulli.logpmf(x, special.expit(logits)).sum(axis=1)
    np.testing.assert_allclose(evaluate(distributions.bernoulli_log_density, x, logits), expected)


def test_bernoulli_density_survives_huge_logits():
    x, logits = np.array([[1.0], [0], [1], [0]]), np.array([[1e4], [1e4], [-1e4], [-1e4]])
    assert evaluate(distributions.bernoulli_log_density, x, logits).tolist() == [0, -1e4, -1e4, 0]


@quick
@given(st.floats(-3, 3), st.floats(-4, 2))
def test_kl_is_its_integral(mu, log_var):
    q = stats.norm(mu, np.exp(log_var / 2))
    z = np.linspace(*q.interval(1 - 1e-14), 2001)
    expected = integrate.simpson(q.pdf(z) * (q.logpdf(z) - stats.norm.logpdf(z)), x=z)
    found = evaluate(distributions.kl_from_prior, [[mu, mu]], [[log_var, log_var]])
    assert found == pytest.approx([2 * expected], abs=1e-8)


def test_reparameterised_draws_have_the_stated_distribution():
    eps = np.random.default_rng(0).normal(size=(20_000, 1))
    z = evaluate(distributions.reparameterise, 0 * eps + 2, 0 * eps + np.log(9), eps)
    assert stats.kstest(z[:, 0], stats.norm(2, 3).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "reference"),
    {
        "tanh": np.tanh,
        "relu": lambda x: np.maximum(x, 0),
        "sigmoid": special.expit,
        "softplus": lambda x: np.logaddexp(0, x),
        "silu": lambda x: x * special.expit(x),
        "linear": lambda x: x,
    }.items(),
)
def test_activations_and_their_slopes(name, reference):
    x, activation = np.array([-1000, -30, -1, 0, 0.5, 30, 1000.0]), layers.ACTIVATIONS[name]
    np.testing.assert_allclose(evaluate(activation, x), reference(x), atol=1e-15)
    slope = evaluate(lambda v: grad(activation(v).sum(), v) + 0 * v, x)
    np.testing.assert_allclose(slope, (reference(x + 1e-5) - reference(x - 1e-5)) / 2e-5, atol=1e-7)


@pytest.mark.parametrize("name", optimizers.OPTIMIZERS)
def test_update_rules_follow_the_papers(name):
    rule, gradients = optimizers.OPTIMIZERS[name], np.random.default_rng(0).normal(size=(6, 3))
    param, memory, expected = np.zeros(3), [np.zeros(3) for _ in rule.memory], np.zeros(3)

    def update(param, gradient, rate, t, *memory):
        new, remembered = rule.update(param, gradient, list(memory), rate, t)
        return [new, *remembered]

    for t in range(1, 7):
        param, *memory = evaluate(update, param, gradients[t - 1], 0.1, float(t), *memory)
        past, ages = gradients[:t], np.arange(t)[::-1]
        if name == "adagrad":
            expected -= 0.1 * past[-1] / np.linalg.norm(past, axis=0)
        else:
            mean = np.average(past, axis=0, weights=0.9**ages)
            expected -= 0.1 * mean / np.sqrt(np.average(past**2, axis=0, weights=0.999**ages))
    np.testing.assert_allclose(param, expected, atol=1e-5)
