"""The toy shapes: their points, and their densities against independent answers."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from vaelib import datasets

each_shape = pytest.mark.parametrize("name", list(datasets.SHAPES))


def test_the_semicircle_gives_the_original_experiments_points():
    rng = np.random.RandomState(0)
    u, n = rng.rand(1000), rng.randn(1000)
    x = datasets.semicircle(1000, seed=0)
    np.testing.assert_array_equal(x[:, 0], u)
    np.testing.assert_array_equal(x[:, 1], 0.5 - np.sqrt(0.25 - (u - 0.5) ** 2) + 0.05 * n)
    assert x[0] == pytest.approx([0.5488135039273248, -0.0026964008069566532], abs=1e-15)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    name=st.sampled_from(list(datasets.SHAPES)),
    n=st.integers(1, 50),
    noise=st.floats(0.005, 2),
    seed=st.integers(0, 2**32 - 1),
)
def test_a_seed_repeats_points_that_the_density_finds_plausible(name, n, noise, seed):
    x = datasets.SHAPES[name](n, noise, seed=seed)
    assert x.shape == (n, 2)
    np.testing.assert_array_equal(x, datasets.SHAPES[name](n, noise, seed=seed))
    assert datasets.true_log_density(name, x, noise).min() > -20


def test_no_seed_gives_fresh_points():
    assert not np.array_equal(datasets.ring(5), datasets.ring(5))


@each_shape
def test_the_density_sums_to_one_and_matches_a_histogram_of_points(name):
    edges = np.linspace(-1, 2, 151)
    middles = (edges[1:] + edges[:-1]) / 2
    grid = np.stack(np.meshgrid(middles, middles, indexing="ij"), axis=-1).reshape(-1, 2)
    mass = np.exp(datasets.true_log_density(name, grid, noise=0.1)) * 0.02**2
    assert mass.sum() == pytest.approx(1, abs=1e-6)

    x = datasets.SHAPES[name](100_000, noise=0.1, seed=1)
    seen = np.histogram2d(*x.T, bins=[edges[::10]] * 2)[0] / len(x)
    np.testing.assert_allclose(seen, mass.reshape(15, 10, 15, 10).sum(axis=(1, 3)), atol=0.003)


@pytest.mark.parametrize("noise", [0.001, 0.05, 0.3, 3])
def test_the_ring_matches_its_closed_form(noise):
    x = datasets.ring(100, noise, seed=0)
    r = np.hypot(*(x - 0.5).T)
    bessel = special.i0e(0.5 * r / noise**2)
    expected = np.log(bessel / (2 * np.pi * noise**2)) - (r - 0.5) ** 2 / (2 * noise**2)
    np.testing.assert_allclose(datasets.true_log_density("ring", x, noise), expected, atol=1e-6)


def test_the_clusters_match_a_gaussian_mixture():
    centres = np.unique(datasets.clusters(100, noise=0, seed=0), axis=0)
    x = np.random.default_rng(0).uniform(-30, 30, (50, 2))
    each = [stats.multivariate_normal(centre, 0.05**2).logpdf(x) for centre in centres]
    expected = special.logsumexp(each, axis=0) - np.log(4)
    np.testing.assert_allclose(datasets.true_log_density("clusters", x), expected)


@pytest.mark.parametrize("point", [(0.6, 0.5), (0.65, 0.45), (0.5, 1.1), (0.4, 1.15), (0.2, 0.4)])
def test_the_spiral_matches_adaptive_quadrature_over_its_radius(point):
    def integrand(r):
        place = 0.5 + 0.5j + r * np.exp(5j * np.pi * (r - 0.1))
        gaussian = np.exp(-(abs(complex(*point) - place) ** 2) / 0.005) / (0.005 * np.pi)
        return gaussian * 2 * r / 0.35

    expected = np.log(integrate.quad(integrand, 0.1, 0.6, epsabs=0, limit=200)[0])
    assert datasets.true_log_density("spiral", [point])[0] == pytest.approx(expected, abs=1e-5)


def test_the_semicircle_scores_its_entropy_and_nothing_beyond_its_ends():
    score = datasets.true_log_density("semicircle", datasets.semicircle(100_000, seed=1)).mean()
    assert score == pytest.approx(-stats.norm(scale=0.05).entropy(), abs=0.01)
    assert (datasets.true_log_density("semicircle", [[-0.1, 0.5], [1.1, 0.5]]) == -np.inf).all()


def test_the_density_works_in_bounded_memory():
    x = datasets.spiral(30_000, seed=0)
    tracemalloc.start()
    datasets.true_log_density("spiral", x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: datasets.semicircle(0), "n must be a whole number"),
        (lambda: datasets.moons(2.5), "n must be a whole number"),
        (lambda: datasets.ring(10**12), "100,000,000"),
        (lambda: datasets.ring(5, seed=1.5), "seed must be a whole number"),
        (lambda: datasets.true_log_density("ring", np.ma.masked_equal([[0, 9]], 9)), "NaN"),
        (lambda: datasets.spiral(5, noise=-1), "noise is a standard deviation"),
        (lambda: datasets.clusters(5, noise=np.nan), "noise is a standard deviation"),
        (lambda: datasets.true_log_density("square", [[0, 0]]), "Choose from semicircle"),
        (lambda: datasets.true_log_density("ring", [[0, 0]], noise=0), "at least 0.001"),
        (lambda: datasets.true_log_density("ring", [0, 0]), r"shape \(rows, 2\)"),
        (lambda: datasets.true_log_density("ring", [[0, np.nan]]), "NaN or infinite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_generator_serves_as_a_seed_and_moves_on():
    rng = np.random.default_rng(0)
    first, second = datasets.ring(5, seed=rng), datasets.ring(5, seed=rng)
    assert np.array_equal(first, datasets.ring(5, seed=np.random.default_rng(0)))
    assert not np.array_equal(first, second)
