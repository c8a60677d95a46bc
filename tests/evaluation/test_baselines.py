import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA

from vaelib import baselines


def correlated(seed, n_features=4):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(n_features, n_features)) + 3 * np.eye(n_features)
    x = rng.normal(size=(80, n_features)) @ mixing + 5
    return x[:60], x[60:]


def test_gaussian_matches_scipy():
    train, test = correlated(0)
    expected = multivariate_normal(train.mean(0), np.cov(train.T, bias=True)).logpdf(test)
    np.testing.assert_allclose(baselines.gaussian(train, test), expected)


@pytest.mark.parametrize("n_latent", [1, 2, 3, 4])
def test_ppca_matches_scikit_learn(n_latent):
    train, test = correlated(1)
    # scikit-learn divides by n - 1, where maximum likelihood divides by n.
    shrunk = train.mean(0) + (train - train.mean(0)) * np.sqrt(1 - 1 / len(train))
    expected = PCA(n_latent).fit(shrunk).score_samples(test)
    np.testing.assert_allclose(baselines.ppca(train, test, n_latent), expected)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 999), st.lists(st.integers(-9, 9), min_size=4, max_size=4))
def test_a_change_of_units_costs_its_jacobian(seed, powers):
    train, test = correlated(seed)
    unit = 10.0 ** np.array(powers)
    for score in baselines.gaussian, lambda a, b: baselines.ppca(a, b, 2, scale=True):
        expected = score(train, test) - np.log(unit).sum()
        np.testing.assert_allclose(score(train * unit, test * unit), expected, atol=1e-7)


def test_bad_input_names_its_cause():
    train, test = correlated(2)
    for extra in np.full(60, 0.1), train[:, 0] + train[:, 1]:
        flat = np.column_stack([train, extra])
        with pytest.raises(ValueError, match="no spread"):
            baselines.gaussian(flat, flat)
    with pytest.raises(ValueError, match="width"):
        baselines.gaussian(train, test[:, :2])
    with pytest.raises(ValueError, match="missing"):
        baselines.gaussian(train, test * np.nan)
    with pytest.raises(ValueError, match="n_latent"):
        baselines.ppca(train, test, 5)
    with pytest.raises(ValueError, match="but test has"):
        baselines.gaussian(pd.DataFrame(train), pd.DataFrame(test).add_prefix("other "))


def test_columns_are_matched_by_name():
    train, test = correlated(2)
    reordered = baselines.gaussian(pd.DataFrame(train), pd.DataFrame(test).iloc[:, ::-1])
    np.testing.assert_allclose(reordered, baselines.gaussian(train, test))


@pytest.mark.parametrize("n_latent", [1.5, None, -1])
def test_ppca_needs_a_whole_number_of_latents(n_latent):
    x = np.random.default_rng(0).normal(size=(20, 3))
    with pytest.raises(ValueError, match="n_latent must be a whole number"):
        baselines.ppca(x, x, n_latent)
